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
	{
		"a scan for properties makes no service", "missing_bean", "",
		java(unmarked + scansProperties), java(unmarked + scansProperties + `@Service class B implements I {}`),
	},
	{
		"a scan for servlets or entities makes no service", "missing_bean", "",
		java(unmarked + scansServlets), java(unmarked + scansServlets + `@Service class B implements I {}`),
	},
	{
		"an interface extends one of Spring's", "missing_bean", "",
		java(extendsSprings + `class B implements I { public void destroy() {} }`),
		java(extendsSprings + `@Service class B implements I { public void destroy() {} }`),
	},
	{
		"a filter's pattern leaves out another class", "missing_bean", "",
		filtered(`type = FilterType.REGEX, pattern = "A"`), filtered(`type = FilterType.REGEX, pattern = ".*[.]A"`),
	},
	{
		"a filter's type leaves out another class", "missing_bean", "",
		filtered(`type = FilterType.ASSIGNABLE_TYPE, classes = Ledger.class`), filtered(`type = FilterType.ASSIGNABLE_TYPE, classes = A.class`),
	},
	{"a filter's annotation leaves out another class", "missing_bean", "", filtered(`Controller.class`), filtered(`Service.class`)},
	{
		"a mapper lies outside the scan for mappers", "missing_bean", withMyBatis,
		java(fmt.Sprintf(scansMappers, `"com.acme.dao"`)), java(fmt.Sprintf(scansMappers, `basePackageClasses = M.class`)),
	},
	{
		"a configuration needs what needs its bean", "bean_cycle", "",
		java(fmt.Sprintf(viaConfiguration, "C(A a) {}", "")), java(fmt.Sprintf(viaConfiguration, "C(A a) {}", "static")),
	},
	{
		"a configuration's field does", "bean_cycle", "",
		java(fmt.Sprintf(viaConfiguration, "@Autowired A a;", "")), java(fmt.Sprintf(viaConfiguration, "@Autowired @Lazy A a;", "")),
	},
	{
		"a configuration needs its own bean", "bean_cycle", "",
		java(fmt.Sprintf(viaConfiguration, "@Autowired Ledger l;", "")),
		java(fmt.Sprintf(viaConfiguration, "@Autowired Ledger l;", "static")),
	},
	{"a password encoder closes a cycle", "bean_cycle", withCrypto, java(fmt.Sprintf(encodes, "")), java(fmt.Sprintf(encodes, "static"))},
	{
		"a list closes a cycle", "bean_cycle", "",
		java(`@Service class A { A(@Value("1") int n, Optional<List<Rates>> r, List<Ledger> l) {} } @Service class B implements Ledger { B(A a) {} }`),
		java(`@Service class A implements Ledger { A(List<Ledger> l, Map<String, Ledger> m, Ledger[] a) {} } @Service class B implements Ledger {}`),
	},
	{
		"a service needs itself, and no mapper of its type", "bean_cycle", withMyBatis,
		java(`interface M {} @Service class A implements M { A(M m) {} }`),
		java(`@org.apache.ibatis.annotations.Mapper interface M {} @Service class A implements M { A(M m) {} }`),
	},
	{
		"a constructor in a cycle is required", "bean_cycle", "",
		java(`@Service class A { A() {} @Autowired A(B b) {} } @Service class B { B(A a) {} }`),
		java(`@Service class A { A() {} @Autowired(required = false) A(B b) {} } @Service class B { B(A a) {} }`),
	},
	{
		"a field's list would be empty", "missing_bean", "", java(`@Service class A { @Autowired List<Ledger> all; }`),
		java(`@Service class A { @Autowired List<Ledger> all; } @Configuration class C { @Bean List<Ledger> none() { return List.of(); } }`),
	},
	{
		"a constructor takes a number", "missing_bean", "", java(`@Service class A { A(int timeout) {} }`),
		java(`@Service class A { A(int timeout, Long most) {} } @Configuration class C { @Bean Integer n() { return 1; } @Bean long m() { return 1; } }`),
	},
	{
		"a resource has the name of another type's bean", "missing_bean", "",
		java(`@Service class B {} @Service class A { @jakarta.annotation.Resource B tax; }`), java(`@Service class B {} @Service class A { @Autowired B tax; }`),
	},
	{
		"a value is a YAML list", "missing_property", "",
		java(takesList).with("application.yml", "acme.list: [a, b]"), java(takesList).with("application.yml", "acme.list: a, b"),
	},
	{
		"a property source is not there", "bad_configuration", "", java(`@Configuration @PropertySource("classpath:own.properties") class A {}`),
		java(`@Configuration @PropertySource(value = "classpath:own.properties", ignoreResourceNotFound = true)
			@PropertySource("classpath:/META-INF/spring-autoconfigure-metadata.properties") class A {}`),
	},
	{
		"a document names its profile in the old way", "bad_configuration", "",
		file("application.yml", "a: 1\n---\nspring.profiles: dev"), file("application.yml", "a: 1\n---\nspring.config.activate.on-profile: dev"),
	},
	{
		"an exception has two handlers", "duplicate_route", "",
		java(`@RestControllerAdvice class A { @ExceptionHandler(Exception.class) void a() {} @ExceptionHandler void b(Exception e) {} }`),
		java(`@RestControllerAdvice class A { @ExceptionHandler(Error.class) void a() {} @ExceptionHandler void b(Exception e) {}
			@ExceptionHandler(produces = "text/html") void c(Exception e) {} }`),
	},
	{
		"an exception has an inherited handler too", "duplicate_route", "",
		java(fmt.Sprintf(extendsAdvice, "org.springframework.web.bind.MethodArgumentNotValidException")), java(fmt.Sprintf(extendsAdvice, "Exception")),
	},
	{
		"a configuration in a cycle is not made early", "bean_cycle", "",
		java(fmt.Sprintf(viaConfiguration, "@Autowired A a; static "+postProcessor, "")),
		java(fmt.Sprintf(viaConfiguration, "@Autowired A a; "+postProcessor, "")),
	},
}

const (
	postProcessor = `@Bean org.springframework.beans.factory.config.BeanFactoryPostProcessor early() { return factory -> {}; }`
	takesList     = `@Service class A { @Value("${acme.list}") List<String> items; }`
	extendsAdvice = `@RestControllerAdvice class A extends org.springframework.web.servlet.mvc.method.annotation.ResponseEntityExceptionHandler {
		@ExceptionHandler(%s.class) void a() {} }`
	viaConfiguration = `@Configuration class C { %s @Bean %s Ledger ledger() { return new Ledger() {}; } } ` + needsLedger
	encodes          = `@Service class A { A(org.springframework.security.crypto.password.PasswordEncoder e) {} }
		@Configuration class C { C(A a) {} @Bean %s org.springframework.security.crypto.password.PasswordEncoder encoder() {
			return new org.springframework.security.crypto.bcrypt.BCryptPasswordEncoder(); } }`
	unmarked        = `interface I {} @Service class A { A(I i) {} } `
	scansProperties = `@Configuration @org.springframework.boot.context.properties.ConfigurationPropertiesScan class C {} `
	scansServlets   = `@Configuration @org.springframework.boot.web.servlet.ServletComponentScan
		@org.springframework.boot.autoconfigure.domain.EntityScan class C {} `
	scansMappers = `@org.apache.ibatis.annotations.Mapper interface M {} @Service class A { A(M m) {} }
		@Configuration @org.mybatis.spring.annotation.MapperScan(%s) class C {}`
	extendsSprings = `interface I extends DisposableBean {} @Service class A { A(I i) {} } `
	overriding     = "spring.main.allow-bean-definition-overriding: true"
	smsTwice       = `@Component class Sms {} @Configuration class C { @Bean Long sms() { return 1L; } }`
	inheritsBean   = `%s class S { @Bean Long n() { return 1L; } } @Configuration class A extends S {} @Configuration class B extends S {}`
)

// filtered has a service that fails, which only a scan with this filter leads to.
func filtered(filter string) change {
	scan := `@Configuration @ComponentScan(excludeFilters = @ComponentScan.Filter(` + filter + `)) class C {}`
	return java(needsLedger+scan).elsewhere().with(imports, "PACKAGE.C")
}
