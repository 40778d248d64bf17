// Package wake tells a goroutine that there is work, without waiting for it.
package wake

// Up does nothing if the goroutine has yet to take the last signal. The channel has room for one.
func Up(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
