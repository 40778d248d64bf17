package front

// Route says where new requests go. Addresses are host:port on loopback; "" is none (answer 503).
type Route struct {
	Main    string `json:"main"`
	Canary  string `json:"canary,omitempty"`
	Percent int    `json:"percent,omitempty"` // the canary's share
	Sticky  string `json:"sticky,omitempty"`  // "", "cookie", "cookie:NAME" or "header:NAME"
}

// SetRoute changes where new requests go; exchanges in flight stay where they are.
// The counters restart when Canary changes to a new address.
func (f *Front) SetRoute(route Route) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.closed && route != f.split.Route {
		f.reroute(route)
	}
}

func (f *Front) reroute(route Route) {
	if route.Canary != "" && route.Canary != f.split.Canary {
		f.mainTally, f.canaryTally = new(tally), new(tally)
	}
	f.split = newSplit(route)
	for _, address := range []string{route.Main, route.Canary} {
		if address != "" && f.backends[address] == nil {
			f.backends[address] = &backend{address: address}
		}
	}
	for address, b := range f.backends {
		b.routed = address == route.Main || address == route.Canary
		f.retireIfUnrouted(b)
	}
}

func (f *Front) retireIfUnrouted(b *backend) {
	if b.routed {
		return
	}
	b.closeOldest(len(b.pool))
	if b.busy == 0 {
		delete(f.backends, b.address)
	}
}

// Busy counts the exchanges in flight to address, tunnels and streams included.
// Once SetRoute has returned without that address, it never grows.
func (f *Front) Busy(address string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	if b := f.backends[address]; b != nil {
		return b.busy
	}
	return 0
}

// Cut ends every exchange with address, and its pooled connections. Busy follows in a moment.
// A client that has had no answer yet gets 502; the others lose their connection.
func (f *Front) Cut(address string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	b := f.backends[address]
	if b == nil {
		return
	}
	b.closeOldest(len(b.pool))
	for c := range f.clients {
		if c.backend == b {
			c.cutExchange()
		}
	}
}

// assign books the exchange with the backend whose turn it is, if there is one.
// Choosing and booking share one lock with SetRoute, which is what makes Busy trustworthy.
func (f *Front) assign(x *exchange) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	x.cut.Store(false)
	var toCanary bool
	toCanary, x.newCookie = f.split.choose(&x.request)
	if toCanary {
		return x.book(f.backends[f.split.Canary], f.canaryTally)
	}
	return x.book(f.backends[f.split.Main], f.mainTally)
}

// reassign moves an exchange whose backend took no connection to Main, if that is another backend.
func (f *Front) reassign(x *exchange) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	main := f.backends[f.split.Main]
	if main == nil || main == x.backend {
		return false
	}
	f.unbook(x)
	x.cut.Store(false)
	x.newCookie = "" // it would tie the client to the backend that failed
	return x.book(main, f.mainTally)
}

// release ends the booking, and pools the link if it can carry another request.
func (f *Front) release(x *exchange) {
	f.mu.Lock()
	l := x.link
	if x.linkReusable && x.backend.routed && !x.cut.Load() {
		x.backend.put(l)
		l = nil
	}
	f.unbook(x)
	f.mu.Unlock()
	if l != nil {
		l.conn.Close()
	}
}

func (x *exchange) book(b *backend, t *tally) bool {
	if b == nil {
		return false
	}
	b.busy++
	x.backend, x.tally, x.link = b, t, b.take()
	return true
}

func (f *Front) unbook(x *exchange) {
	x.backend.busy--
	f.retireIfUnrouted(x.backend)
	x.backend, x.link = nil, nil
}
