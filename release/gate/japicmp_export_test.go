package gate

import "oodrel/internal/fault"

// RealDomainBreaks returns what the domain rule finds, before a report cuts it short. Class has slashes.
func RealDomainBreaks(in Input) (findings []fault.Finding) {
	r := new(Gate).begin(in)
	defer r.system.files.close()
	for _, p := range r.domainShrinks() {
		if p.kind != knowledgeGone {
			findings = append(findings, fault.Finding{Code: p.code, Class: p.class, Member: p.member, Message: p.message})
		}
	}
	return findings
}
