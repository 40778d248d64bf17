// Package console holds the web console: static files that are served as they are written.
//
// A page is a function in web/views that calls `read` for its data, and an entry in `pages` of shell.js. The answers'
// types are in types/, and `make lint` checks them. internal/browser has the tests.
//
// Only editor/ is bundled, by `make editor`, and only the workbench loads it.
//
// The token is sent as a header, with no cookie. The content security policy admits only these files, and with Trusted
// Types no way from text to markup.
package console
