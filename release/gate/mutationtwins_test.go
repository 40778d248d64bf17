package gate_test

import "fmt"

// refinedMutations have twins that only a finer look tells from the fault.
var refinedMutations = []mutation{
	{
		"a base class needs one of two", "ambiguous_bean", "",
		java(twoLedgers + `abstract class S<T> { @Autowired Ledger l; } @Service class A extends S<B> {}`),
		java(twoLedgers + `abstract class S<T extends Ledger> { @Autowired T l; } @Service class A extends S<B> {}`),
	},
	{
		"something else is nullable", "missing_bean", "",
		java(`@Service class A { A(Ledger l) {} @org.springframework.lang.Nullable String find() { return null; } }`),
		java(`@Service class A { A(@org.springframework.lang.Nullable Ledger l) {} }`),
	},
	{
		"a factory makes something else", "missing_bean", "", java(needsLedger + fmt.Sprintf(factoryOf, "String", `""`)),
		java(needsLedger + fmt.Sprintf(factoryOf, "Ledger", "new Ledger() {}")),
	},
	{
		"a method's bean is of a subclass", "missing_bean", "", java(`class B implements Ledger {} @Service class A { A(B b) {} }`),
		java(`class B implements Ledger { static Ledger of() { return new B(); } } class H { static Ledger of() { return B.of(); } }
			@Configuration class C { @Bean Ledger l() { return H.of(); } } @Service @DependsOn("l") class A { A(B b) {} }`),
	},
	{
		"a component is abstract", "missing_bean", "", java(`@Service abstract class B { abstract Rates r(); } @Service class A { A(B b) {} }`),
		java(`@Service abstract class B { @Lookup abstract Rates r(); } @Service class A { A(B b) {} }`),
	},
	{
		"a condition wants another number", "missing_bean", "", java(needsLedger+versioned).with("application.yml", "api.version: 1.1"),
		java(needsLedger+versioned).with("application.yml", "api.version: 1.0"),
	},
	{
		"a stereotype's element is no name", "missing_bean", "", java(stereotype + `{ String code(); } ` + namedByCode),
		java(stereotype + `{ @org.springframework.core.annotation.AliasFor(annotation = Component.class, attribute = "value") String code(); } ` + namedByCode),
	},
	{
		"two beans are primary", "ambiguous_bean", "",
		java(needsLedger + `@Component @Primary class B implements Ledger {} @Component @Primary class C implements Ledger {}`),
		java(needsLedger + `@Component @Primary class B implements Ledger {} @Component class C implements Ledger {}`),
	},
	{
		"bound properties are not enabled", "missing_bean", "", java(bound + `@Service class A { A(P p) {} }`),
		java(bound + `@Service class A { A(P p) {} } @Configuration @org.springframework.boot.context.properties.ConfigurationPropertiesScan class C {}`),
	},
	{
		"a repository lies outside Spring Data's packages", "missing_bean", withData,
		java(needsRepository).elsewhere().with(imports, "PACKAGE.A"), java(needsRepository),
	},
	{
		"a property refers to a variable that is not set", "missing_property", "",
		java(`@Service class A { @Value("${acme.limit}") int n; }`).with("application.yml", "acme.limit: ${ACME_MOST}"),
		java(`@Service class A { @Value("${acme.limit}") int n; }`).with("application.yml", "acme.limit: ${ACME_MOST:3}"),
	},
	{
		"the application has no name", "missing_property", "",
		java(`@Service class A { @Value("${spring.application.name}") String s; }`), java(`@Service class A { @Value("${user.dir}") String s; }`),
	},
	{
		"a cron has the hour 25", "bad_schedule", "",
		java(`@Service class A { @Scheduled(cron = "0 0 9-25 * * *") void run() {} }`), java(`@Service class A { @Scheduled(cron = "0 */90 9-23 L-3 * ?") void run() {} }`),
	},
	{
		"a superclass's prefix makes a route another's", "duplicate_route", "",
		java(`@RequestMapping("/tax") class S {} interface I {} ` + inheritsPrefix), java(`@RequestMapping("/tax") class S {} @RequestMapping("/i") interface I {} ` + inheritsPrefix),
	},
	{"an interface's parameter has no name", "unnamed_parameter", "", implementing("@RequestParam").unnamedParameters(), implementing("@RequestParam")},
	{"an interface's path lacks its variable", "missing_path_variable", "", implementing(`@PathVariable("code")`), implementing(`@PathVariable("id")`)},
}

func implementing(annotation string) change {
	source := `interface I { @GetMapping("/x/{id}") String x(%s String page); } @RestController class A implements I { public String x(String page) { return page; } }`
	return change{java: fmt.Sprintf(source, annotation), asks: "/x/ok?page=ok=>ok"}
}

const (
	twoLedgers = `@Component class B implements Ledger {} @Component class C implements Ledger {} `
	factoryOf  = `class F implements FactoryBean<%[1]s> { public %[1]s getObject() { return %[2]s; } public Class<?> getObjectType() { return %[1]s.class; } }
		@Configuration class C { @Bean FactoryBean<%[1]s> made() { return new F(); } }`
	versioned       = `@Component @ConditionalOnProperty(name = "api.version", havingValue = "1.0") class B implements Ledger {}`
	namedByCode     = `@Step(code = "first") class B implements Ledger {} @Service class A { A(@Qualifier("first") Ledger l) {} }`
	bound           = `@org.springframework.boot.context.properties.ConfigurationProperties("acme") record P(String greeting) {} `
	inheritsPrefix  = `@RestController class A extends S implements I { @GetMapping("/{id}") void x() {} }`
	needsRepository = `record Row(@org.springframework.data.annotation.Id Long id) {} @Configuration class A { A(R r) {} }
		@org.springframework.stereotype.Repository interface R extends org.springframework.data.repository.CrudRepository<Row, Long> {}`
)
