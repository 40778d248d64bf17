// Package wiring models from annotations what Spring will make of the teams' classes, and finds what is
// sure to fail or to be ignored. docs/gate.md has the rules.
//
// It follows the start class as Spring does: scans, @Import, auto-configurations, nested classes and @Bean methods. A
// need for a library's type is never an error, since an auto-configuration may meet it. A bean with a condition that
// cannot be evaluated may meet a need, and is judged only if the runtime has reported it. Code that registers beans or
// mappings itself, and @ImportResource, make doubtful what they could undo.
package wiring
