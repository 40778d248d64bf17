package jvm

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/joho/godotenv"

	"oodrel/daemon/config"
	"oodrel/internal/text"
)

func readEnvFile(app *config.App, path string) (map[string]string, error) {
	file, err := OpenAppFile(app, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := text.Read(file)
	if err != nil {
		return nil, err
	}
	values, err := parseEnv(content)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return values, nil
}

// parseEnv never quotes the content in an error, since it holds secrets.
func parseEnv(content string) (map[string]string, error) {
	if !utf8.ValidString(content) || strings.ContainsAny(content, "\x00\x01") {
		return nil, errors.New("is not UTF-8 text")
	}
	// The library would expand $NAME and drop backslashes, and so change passwords in silence.
	hide := strings.NewReplacer("$", "\x00", `\`, "\x01", "\r\n", "\n", "\r", "\n")
	reveal := strings.NewReplacer("\x00", "$", "\x01", `\`)
	values, err := godotenv.Unmarshal(hide.Replace(content) + "\n")
	for name, value := range values {
		values[name] = reveal.Replace(value)
		if name == "" || strings.ContainsFunc(name, unicode.IsSpace) {
			err = errors.New("no name")
		}
	}
	if err != nil {
		return nil, errors.New("has a line that is not NAME=value, or a quote that does not enclose the whole value")
	}
	return values, nil
}
