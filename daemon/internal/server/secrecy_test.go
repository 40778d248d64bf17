package server

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"oodrel/internal/fault"
)

func FuzzASecretIsFoundHoweverTheBodyIsCut(f *testing.F) {
	const secret = "0123456789abcdef0123456789ABCDEF"
	for _, size := range []uint8{0, 6, 31, 32, 40, 255} {
		f.Add("a note that is longer than the secret is: "+secret+".", size)
		f.Add(secret[:20]+strings.Repeat("-", 41)+secret[20:], size)
	}
	f.Fuzz(func(t *testing.T, body string, size uint8) {
		request := &http.Request{Header: http.Header{"Authorization": {"Bearer " + secret}}, Body: io.NopCloser(strings.NewReader(body))}
		var passed strings.Builder
		_, err := io.CopyBuffer(&passed, guardBody(context.Background(), request), make([]byte, int(size)+1))
		require.Equal(t, strings.Contains(body, secret), fault.Is(err, "secret_in_request"))
		require.NotContains(t, passed.String(), secret)
		require.True(t, err != nil || passed.String() == body)
	})
}
