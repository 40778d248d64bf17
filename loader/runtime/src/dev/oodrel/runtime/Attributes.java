package dev.oodrel.runtime;

import java.util.ConcurrentModificationException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** One session's attributes. Whichever generation asks finds them as objects of its own classes. */
final class Attributes extends ConcurrentHashMap<String, Object> {
    private static final long serialVersionUID = 1;

    /** A request may be changing a collection while it is read. */
    private static final int TRIES = 5;

    private transient volatile Generation owner = Generation.current();

    Attributes(Map<?, ?> earlier) {
        earlier.forEach((name, value) -> super.put((String) name, value));
    }

    @Override
    public Object get(Object name) {
        claim();
        return super.get(name);
    }

    @Override
    public synchronized Object put(String name, Object value) {
        claim();
        return super.put(name, value);
    }

    @Override
    public synchronized Object remove(Object name) {
        claim();
        return super.remove(name);
    }

    private void claim() {
        Generation caller = Generation.current();
        if (caller != owner && !caller.closed) {
            passTo(caller);
        }
    }

    synchronized void leave(Generation old) {
        if (owner == old) {
            passTo(Generations.serving);
        }
    }

    private synchronized void passTo(Generation next) {
        if (owner == next) {
            return;
        }
        Converter converter = new Converter(owner, next);
        for (Entry<String, Object> attribute : entrySet()) {
            try {
                super.put(attribute.getKey(), convert(converter, attribute));
            } catch (Obstacle e) {
                drop(attribute.getKey(), next, e);
            }
        }
        owner = next;
    }

    /** The value has come since the check. What only a retired generation cannot read stays. */
    private void drop(String name, Generation next, Obstacle cause) {
        if (!next.retired) {
            System.err.println("oodrel: dropped in the reload: " + cause.getMessage());
            super.remove(name);
        }
    }

    synchronized void checkCarryOver(Generation next) {
        Converter converter = new Converter(owner, next);
        for (Entry<String, Object> attribute : entrySet()) {
            convert(converter, attribute);
        }
    }

    private static Object convert(Converter converter, Entry<String, Object> attribute) {
        for (int tried = 1; ; tried++) {
            try {
                return converter.convertWhole(attribute.getValue());
            } catch (Exception | LinkageError | StackOverflowError e) {
                if (!(e instanceof ConcurrentModificationException) || tried == TRIES) {
                    String cause = e instanceof Obstacle ? e.getMessage() : e.toString();
                    throw new Obstacle(
                            "the session attribute "
                                    + attribute.getKey()
                                    + " cannot be carried over: "
                                    + cause);
                }
            }
        }
    }
}
