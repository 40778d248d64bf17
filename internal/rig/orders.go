package rig

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"

	"oodrel/internal/fixture"
)

// Orders is a steady stream of messages, sent through a shop that has fixture.Orders.
type Orders struct {
	shop   *Shop
	queues []string
	halt   func()

	mu   sync.Mutex
	sent []string
}

// StartOrders sends to each of the queues, until End.
func (s *Shop) StartOrders(queues ...string) *Orders {
	o := &Orders{shop: s, queues: queues}
	o.Resume()
	return o
}

// Pause returns once no order is under way.
func (o *Orders) Pause() { o.halt() }

// Resume goes on after Pause or End.
func (o *Orders) Resume() {
	const maxRounds, pause = 20_000, 25 * time.Millisecond
	o.halt = o.shop.Repeat(maxRounds, pause, func() {
		for _, queue := range o.queues {
			o.Send(queue, fmt.Sprint(queue, "-", o.count()))
		}
	})
}

// Repeat runs the step in the background, until halt or the end of the test.
func (h *Host) Repeat(maxRounds int, pause time.Duration, step func()) (halt func()) {
	ctx, cancel := context.WithCancel(h.T.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for round := 0; round < maxRounds && ctx.Err() == nil; round++ {
			step()
			time.Sleep(pause)
		}
	})
	halt = func() {
		cancel()
		running.Wait()
	}
	h.T.Cleanup(halt)
	return halt
}

// Send adds one order to the stream.
func (o *Orders) Send(queue, id string) {
	answer := o.shop.Way.Ask("POST /order?queue=" + queue + "&id=" + id)
	assert.Equal(o.shop.T, http.StatusOK, answer.Status, answer.Body)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.sent = append(o.sent, id)
}

func (o *Orders) count() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.sent)
}

// AwaitMore returns once enough has been sent that every consumer was offered some.
func (o *Orders) AwaitMore() {
	wanted := o.count() + 40
	fixture.Eventually(o.shop.T, "more orders are sent", func() bool { return o.count() >= wanted })
}

// End requires that each order, and nothing else, is handled exactly once.
func (o *Orders) End() {
	o.shop.T.Helper()
	o.halt()
	fixture.Eventually(o.shop.T, "every order is handled", func() bool { return len(slices.Compact(o.shop.Logged("handling "))) >= len(o.sent) })
	surplus := map[string]int{}
	for _, id := range o.shop.Logged("handling ") {
		surplus[id]++
	}
	for _, id := range o.sent {
		surplus[id]--
	}
	maps.DeleteFunc(surplus, func(_ string, times int) bool { return times == 0 })
	assert.Empty(o.shop.T, surplus, "how much more often than sent these were handled")
}
