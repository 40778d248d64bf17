package gate_test

import "fmt"

// beanMutations turn on which beans Spring has, and on which of them it chooses.
var beanMutations = []mutation{
	{
		"a configuration's static bean competes for its field", "ambiguous_bean", "",
		java(`@Configuration class A { @Autowired Rates r; @Bean static Rates logged() { return new Rates() {}; } }`),
		java(`@Configuration class A { @Autowired Rates r; @Bean Rates logged() { return new Rates() {}; } }`),
	},
	{
		"another's bean competes for a constructor", "ambiguous_bean", "",
		java(`@Configuration class A { A(Rates r) {} } @Configuration class B { @Bean Rates logged() { return new Rates() {}; } }`),
		java(`@Configuration class A { A(Rates r) {} @Bean Rates logged() { return new Rates() {}; } }`),
	},
	{
		"a method does not replace a component", "missing_bean", "",
		java(`@Component class Sms { Sms(Ledger l) {} } @Configuration class C { @Bean Sms other() { return new Sms(null); } }`),
		java(`@Component class Sms { Sms(Ledger l) {} } @Configuration class C { @Bean Sms sms() { return new Sms(null); } }`),
	},
	{
		"a configuration is not lazy", "missing_bean", "",
		java(`@Configuration class A { @Bean Long n(Ledger l) { return 1L; } }`),
		java(`@Configuration @Lazy class A { @Bean Long n(Ledger l) { return 1L; } }`),
	},
	{
		"a method has a component's name", "duplicate_bean", "",
		java(smsTwice), java(smsTwice).with("application.yml", overriding),
	},
	{
		"a method has its configuration's name", "duplicate_bean", "",
		java(`@Configuration class Cors { @Bean Long cors() { return 1L; } }`).with("application.yml", overriding),
		java(`@Configuration("other") class Cors { @Bean Long cors() { return 1L; } }`),
	},
	{
		"a configuration extends another", "duplicate_bean", "",
		java(fmt.Sprintf(inheritsBean, "@Configuration")), java(fmt.Sprintf(inheritsBean, "abstract")),
	},
}

const (
	overriding   = "spring.main.allow-bean-definition-overriding: true"
	smsTwice     = `@Component class Sms {} @Configuration class C { @Bean Long sms() { return 1L; } }`
	inheritsBean = `%s class S { @Bean Long n() { return 1L; } } @Configuration class A extends S {} @Configuration class B extends S {}`
)
