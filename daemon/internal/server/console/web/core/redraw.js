// The page is a function of what is known. Whoever changes that asks for one more drawing.

let draw = () => {};
let asked = false;

/** @param {() => void} drawing */
export function onRedraw(drawing) {
  draw = drawing;
}

export function redraw() {
  if (asked) return;
  asked = true;
  queueMicrotask(() => {
    asked = false;
    try {
      draw();
    } catch (error) {
      document.body.classList.add("stale", "broken"); // what stands on the page is no longer kept true
      throw error;
    }
    document.body.classList.remove("stale", "broken");
  });
}
