package front

// Route says where new requests go. Main and Canary name backends, which only Dial can resolve; "" is none (answer 503).
type Route struct {
	Main    string `json:"main"`
	Canary  string `json:"canary,omitempty"`
	Percent int    `json:"percent,omitempty"` // the canary's share
	Sticky  string `json:"sticky,omitempty"`  // "", "cookie", "cookie:NAME" or "header:NAME"

	// ForwardedFor adds an X-Forwarded-For line after the client's fields, for a JVM that has no runtime to tell it the address.
	ForwardedFor bool `json:"forwarded_for,omitempty"`
}

// SetRoute changes where new requests go; exchanges in flight stay where they are.
// The counters restart when Canary changes to a new name.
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
	for _, name := range []string{route.Main, route.Canary} {
		if name != "" && f.backends[name] == nil {
			f.backends[name] = &backend{name: name, idle: map[*client]*link{}}
		}
	}
	for name, b := range f.backends {
		b.routed = name == route.Main || name == route.Canary
		f.retireIfUnrouted(b)
	}
}

func (f *Front) retireIfUnrouted(b *backend) {
	if b.routed {
		return
	}
	b.closeLinks(0)
	if b.busy == 0 {
		delete(f.backends, b.name)
	}
}

// Busy counts the exchanges in flight to the named backend, tunnels and streams included.
// Once SetRoute has returned without that name, it never grows.
func (f *Front) Busy(name string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	if b := f.backends[name]; b != nil {
		return b.busy
	}
	return 0
}

// Cut ends every exchange with the named backend, and its idle links. Busy follows in a moment.
// A client that has had no answer yet gets 502; the others lose their connection.
func (f *Front) Cut(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	b := f.backends[name]
	if b == nil {
		return
	}
	b.closeLinks(0)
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

// release ends the booking, and keeps the link for its client if it can carry another request.
func (f *Front) release(x *exchange) {
	f.mu.Lock()
	l := x.link
	if x.linkReusable && x.backend.routed && !x.cut.Load() {
		l.shrink()
		l.idleSince = clock()
		x.backend.idle[x.client] = l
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
	x.backend, x.tally, x.link = b, t, b.idle[x.client]
	delete(b.idle, x.client)
	x.forwardedFor = x.front.split.ForwardedFor
	return true
}

func (f *Front) unbook(x *exchange) {
	x.backend.busy--
	f.retireIfUnrouted(x.backend)
	x.backend, x.link = nil, nil
}
