package rig

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

// Conn is one keep-alive connection. Unlike http.Client it never retries, so it hides no failure.
type Conn struct {
	net.Conn
	answers *bufio.Reader
	// Closing is set once an answer has said that it is the last.
	Closing bool
}

// Dial connects to a port on loopback.
func Dial(port int) (*Conn, error) { return Way{Port: port}.Dial() }

// Way is how a client connects, on loopback.
type Way struct {
	Port int
	// TLS is nil for plain HTTP.
	TLS *tls.Config
	// From is the client's address, if it is not the usual one.
	From string
	// Fresh gives each request a connection of its own, since nginx closes idle ones when it reloads.
	Fresh bool
	HTTP2 bool
}

// ServeTLS returns Spring's properties for TLS and HTTP/2, and has this way trust that.
func (w *Way) ServeTLS(h *Host) (properties []string) {
	ca := h.NewCA("app-ca")
	own := h.Issue(ca, "app", time.Now().Add(time.Hour))
	w.TLS = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
	w.TLS.RootCAs.AddCert(ca.Certificate)
	h.Tool("openssl", "pkcs12", "-export", "-in", own.File, "-inkey", own.KeyFile, "-passout", "pass:secret", "-out", h.Dir+"/app.p12")
	h.Tool("chmod", "a+r", h.Dir+"/app.p12")
	return []string{"server.ssl.key-store=" + h.Dir + "/app.p12", "server.ssl.key-store-password=secret", "server.http2.enabled=true"}
}

// Dial opens a connection for HTTP/1.1.
func (w Way) Dial() (*Conn, error) {
	conn, err := w.dialer().Dial("tcp", fmt.Sprint("127.0.0.1:", w.Port))
	if err == nil && w.TLS != nil {
		conn = tls.Client(conn, w.TLS)
	}
	return &Conn{Conn: conn, answers: bufio.NewReader(conn)}, err
}

func (w Way) dialer() *net.Dialer {
	return &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(w.From)}}
}

// URL is that of a path.
func (w Way) URL(path string) string {
	if w.TLS != nil {
		return fmt.Sprint("https://127.0.0.1:", w.Port, path)
	}
	return fmt.Sprint("http://127.0.0.1:", w.Port, path)
}

// Client speaks only that way's version of HTTP.
func (w Way) Client() *http.Client {
	transport := &http.Transport{DialContext: w.dialer().DialContext, TLSClientConfig: w.TLS.Clone(), Protocols: new(http.Protocols), DisableKeepAlives: w.Fresh}
	transport.Protocols.SetHTTP1(!w.HTTP2)
	transport.Protocols.SetHTTP2(w.HTTP2)
	return &http.Client{Transport: transport}
}

// Ask sends one request, such as "GET /pid", on a connection of its own.
func (w Way) Ask(request string, headers ...string) Answer {
	conn, err := w.Dial()
	if err != nil {
		return Answer{Body: err.Error()}
	}
	defer conn.Close()
	return conn.Ask(request, headers...)
}

// asker returns what sends one client's requests, and what ends its connection.
func (w Way) asker() (ask func(request string) Answer, end func()) {
	if w.HTTP2 {
		client := w.Client() // it sends a request again only if a GOAWAY says that it was not begun
		return func(line string) Answer {
			method, path, _ := strings.Cut(line, " ")
			request, _ := http.NewRequest(method, w.URL(path), nil) // the load's own are sound
			return do(client, request)
		}, client.CloseIdleConnections
	}
	var conn *Conn
	end = func() {
		if conn != nil {
			conn.Close()
		}
		conn = nil
	}
	return func(request string) Answer {
		if conn == nil {
			opened, err := w.Dial()
			if err != nil {
				return Answer{Body: err.Error()}
			}
			conn = opened
		}
		answer := conn.Ask(request)
		if w.Fresh || answer.Status == 0 || conn.Closing {
			end()
		}
		return answer
	}, end
}

// Send writes a request such as "GET /pid", with further header lines, and reads the answer's head.
func (c *Conn) Send(request string, headers ...string) (*http.Response, error) {
	head := strings.Join(append([]string{request + " HTTP/1.1", "Host: shop.example", "Content-Length: 0"}, headers...), "\r\n")
	if err := c.SetDeadline(time.Now().Add(3 * time.Minute)); err != nil {
		return nil, err
	}
	if _, err := io.WriteString(c, head+"\r\n\r\n"); err != nil {
		return nil, err
	}
	return http.ReadResponse(c.answers, nil)
}

// Ask is Send with the whole answer.
func (c *Conn) Ask(request string, headers ...string) Answer {
	response, err := c.Send(request, headers...)
	if err != nil {
		return Answer{Body: fmt.Sprintf("%s: no answer: %v", request, err)}
	}
	defer response.Body.Close()
	c.Closing = response.Close
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return Answer{Body: fmt.Sprintf("%s: the body of a %d breaks off: %v", request, response.StatusCode, err)}
	}
	return Answer{response.StatusCode, string(body)}
}
