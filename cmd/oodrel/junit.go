package main

import (
	"encoding/xml"
	"fmt"
	"slices"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
)

type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitFailure `xml:"failure"`
	Skipped *struct{}     `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// junitOf has one failed case for each error, and one case for each rule without any. Warnings are
// that rule's output.
func junitOf(result api.GateOutput) []byte {
	suite := junitSuite{Name: "oodrel gate"}
	for _, rule := range result.Rules {
		var cases []junitCase
		var milder string
		for _, finding := range slices.DeleteFunc(slices.Clone(result.Findings), func(f fault.Finding) bool { return f.Rule != rule.Name }) {
			text := fmt.Sprintf("%s %s: %s\n  %s\n", finding.Severity, finding.Code, finding.Message, finding.Hint)
			if finding.Severity != fault.SeverityError {
				milder += text
				continue
			}
			// Viewers merge cases of one name, and only the message is unique.
			cases = append(cases, junitCase{Class: rule.Name, Name: finding.Message, Failure: &junitFailure{finding.Code, finding.Message, text}})
		}
		suite.Failures += len(cases)
		if cases == nil {
			cases = []junitCase{{Class: rule.Name, Name: rule.Name}}
		}
		cases[0].Output = milder
		if rule.Level == "off" {
			cases[0].Skipped = &struct{}{}
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, cases...)
	}
	suite.Tests = len(suite.Cases)
	data, _ := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ") // these types always can be
	return slices.Concat([]byte(xml.Header), data, []byte("\n"))
}
