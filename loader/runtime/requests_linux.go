package runtime

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
)

// Requests is what a JVM has answered since its start, as Requests.java counts it.
type Requests struct {
	Failures int64
	ByTime   [96]int64
}

// Requests has none for a JVM that counts none.
func (c *Channel) Requests() (counts Requests) {
	descriptor := c.Read().Requests
	if descriptor == 0 {
		return counts
	}
	file, err := c.open(fmt.Sprint(descriptor), 0, os.O_RDONLY)
	if err != nil {
		return counts
	}
	defer file.Close()
	if binary.Read(file, binary.BigEndian, &counts) != nil {
		return Requests{}
	}
	return counts
}

// Since leaves out the earlier ones.
func (r Requests) Since(earlier Requests) Requests {
	r.Failures -= earlier.Failures
	for step := range r.ByTime {
		r.ByTime[step] -= earlier.ByTime[step]
	}
	return r
}

// Total counts them.
func (r Requests) Total() (total int64) {
	for _, count := range r.ByTime {
		total += count
	}
	return total
}

// Seconds is the time that such a share of them took at most, exact to a fifth.
func (r Requests) Seconds(percent int64) float64 {
	var seen int64
	total := r.Total()
	for step, count := range r.ByTime {
		seen += count
		if seen*100 >= total*percent {
			return (math.Exp2((float64(step)+0.5)/4) - 1) / 1000
		}
	}
	return 0
}
