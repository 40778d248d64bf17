package runtime

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Answer is the runtime's word on one step of a reload.
type Answer struct {
	Order int64 `json:"order"`
	// Obstacle is "" if the step was taken.
	Obstacle string `json:"obstacle"`
	// Leaked counts the loaders of retired generations that have not been freed.
	Leaked int `json:"leaked"`
}

// Reload has the runtime take one step of a reload, and waits that long for its answer.
func (c *Channel) Reload(limit time.Duration, step string, values ...any) (Answer, error) {
	const aliveInterval = 100 * time.Millisecond
	c.Read()
	c.watch()
	order, asked := time.Now().UnixNano(), c.whole.offset
	if err := c.Send(append([]any{"reload", order, step}, values...)...); err != nil {
		return Answer{}, err
	}
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); c.Await(aliveInterval) {
		// A dry run may be asking too, so every answer is looked at.
		lines, err := c.whole.since(asked)
		if err != nil {
			return Answer{}, err
		}
		for line := range bytes.Lines(lines) {
			var fact struct{ Answer Answer }
			if json.Unmarshal(line, &fact) == nil && fact.Answer.Order == order {
				return fact.Answer, nil
			}
		}
		if !c.jvm.Alive() {
			return Answer{}, errors.New("the JVM has ended")
		}
	}
	return Answer{}, fmt.Errorf("the JVM's runtime did not answer %q within %s", step, limit)
}
