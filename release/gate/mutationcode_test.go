package gate_test

func java(source string) change { return change{java: source} }

// asking has a controller answer /x with the method's result, which must be ok.
func asking(path, members string) change {
	return change{java: "@RestController class A { " + members + " }", asks: path + "=>ok"}
}

func (c change) unnamedParameters() change { c.unnamed = true; return c }
func (c change) withJavax() change         { c.old = true; return c }
func (c change) elsewhere() change         { c.outside = true; return c }

func (c change) with(name, content string) change {
	c.files = map[string]string{name: content}
	return c
}

const (
	needsLedger    = `@Service class A { A(Ledger ledger) {} } `
	needsRates     = `@Service class A { A(Rates any) {} } `
	answersOK      = `@GetMapping("/x") String x() { return "ok"; } `
	initialised    = `String s = "no"; @GetMapping("/x") String x() { return s; } `
	stereotype     = `@Component @java.lang.annotation.Retention(java.lang.annotation.RetentionPolicy.RUNTIME) @interface Step `
	warInitializer = `class W extends org.springframework.boot.web.servlet.support.SpringBootServletInitializer {
		protected org.springframework.boot.builder.SpringApplicationBuilder configure(org.springframework.boot.builder.SpringApplicationBuilder b) { return b.sources(W.class); } } `
	imports = "META-INF/spring/org.springframework.boot.autoconfigure.AutoConfiguration.imports"
)

var wiringMutations = []mutation{
	{"a constructor needs what nothing provides", "missing_bean", "", java(needsLedger), java(needsLedger + `@Component class B implements Ledger {}`)},
	{"a field does", "missing_bean", "", java(`@Service class A { @Autowired Ledger l; }`), java(`@Service class A { @Autowired(required = false) Ledger l; }`)},
	{"a setter does", "missing_bean", "", java(`@Service class A { @Autowired void set(Ledger l) {} }`), java(`@Service class A { @Autowired void set(Optional<Ledger> l) {} }`)},
	{
		"a resource does", "missing_bean", "",
		java(`@Service class A { @jakarta.annotation.Resource Ledger l; }`), java(`@Service class A { @jakarta.annotation.Resource Rates l; }`),
	},
	{
		"a superclass does", "missing_bean", "",
		java(`abstract class S { @Autowired Ledger l; } @Service class A extends S {}`), java(`@Service abstract class S { @Autowired Ledger l; }`),
	},
	{
		"a bean method does", "missing_bean", "",
		java(`@Configuration class A { @Bean Long n(Ledger l) { return 1L; } }`),
		java(`@Configuration class A { @Bean Long n(ObjectProvider<Ledger> l) { return 1L; } enum E { A } @Bean @Value("A") Long m(E e) { return 1L; } }`),
	},
	{
		"the implementation has no stereotype", "missing_bean", "",
		java(needsLedger + `class B implements Ledger {}`), java(needsLedger + `@Configuration class C { @Bean Ledger l() { return new Ledger() {}; } }`),
	},
	{
		"the implementation is not imported", "missing_bean", "",
		java(needsLedger + `class B implements Ledger {} @Configuration class C {}`), java(needsLedger + `class B implements Ledger {} @Configuration @Import(B.class) class C {}`),
	},
	{
		"the implementation has another profile", "missing_bean", "",
		java(needsLedger + `@Component @Profile("dev") class B implements Ledger {}`), java(needsLedger + `@Component @Profile("!dev") class B implements Ledger {}`),
	},
	{
		"the implementation is switched off", "missing_bean", "",
		java(needsLedger + `@Component @ConditionalOnProperty("acme.feature") class B implements Ledger {}`),
		java(`@Service @ConditionalOnProperty("acme.feature") class A { A(Ledger l) {} }`),
	},
	{
		"the implementation wants a missing class", "missing_bean", "",
		java(needsLedger + `@Component @ConditionalOnClass(name = "no.Such") class B implements Ledger {}`),
		java(needsLedger + `@Component @ConditionalOnMissingClass("no.Such") class B implements Ledger {}`),
	},
	{
		"nothing registers it in code", "missing_bean", "", java(needsLedger + `@Component class B {}`),
		java(needsLedger + `@Component class B implements org.springframework.beans.factory.config.BeanFactoryPostProcessor {
			public void postProcessBeanFactory(org.springframework.beans.factory.config.ConfigurableListableBeanFactory f) { f.registerSingleton("l", new Ledger() {}); } }`),
	},
	{
		"a constructor takes a text", "missing_bean", "",
		java(`@Service class A { A(@Qualifier("title") String s) {} }`), java(`@Service class A { A(@Value("a") String s) {} }`),
	},
	{
		"a qualifier names no bean", "missing_bean", "",
		java(`@Service class A { A(@Qualifier("flat") Rates r) {} }`), java(`@Service class A { A(@Qualifier("tax") Rates r) {} }`),
	},
	{
		"a mapper is not marked", "missing_bean", withMyBatis,
		java(`interface M {} @Service class A { A(M m) {} }`), java(`@org.apache.ibatis.annotations.Mapper interface M {} @Service class A { A(M m) {} }`),
	},
	{
		"a mapper is not scanned for", "missing_bean", withMyBatis,
		java(`@Repository interface M {} @Service class A { A(M m) {} }`),
		java(`@Repository interface M {} @Service class A { A(M m) {} } @Configuration @org.mybatis.spring.annotation.MapperScan class C {}`),
	},
	{
		"two beans fit", "ambiguous_bean", "",
		java(needsRates + `@Component class B implements Rates {}`), java(needsRates + `@Component @Primary class B implements Rates {}`),
	},
	{
		"two beans fit a field", "ambiguous_bean", "",
		java(`@Service class A { @Autowired Rates r; } @Component class B implements Rates {}`),
		java(`@Service class A { @Autowired Rates tax; @Autowired List<Rates> all; } @Component class B implements Rates {}`),
	},
	{
		"the name that chose a bean is not compiled in", "ambiguous_bean", "",
		java(`@Service class A { A(Rates tax) {} } @Component class B implements Rates {}`).unnamedParameters(),
		java(`@Service class A { A(Rates tax) {} } @Component class B implements Rates {}`),
	},
	{"two components have one name", "duplicate_bean", "", java(`@Service class Tax {}`), java(`@Service("otherTax") class Tax {}`)},
	{
		"two bean methods have one name", "duplicate_bean", "",
		java(`@Configuration class A { @Bean String currency() { return ""; } }`), java(`@Configuration class A { @Bean("other") String currency() { return ""; } }`),
	},
	{
		"constructors form a cycle", "bean_cycle", "",
		java(`@Service class A { A(B b) {} } @Service class B { B(A a) {} }`), java(`@Service class A { A(@Lazy B b) {} } @Service class B { B(A a) {} }`),
	},
	{
		"fields form a cycle", "bean_cycle", "",
		java(`@Service class A { @Autowired B b; } @Service class B { @Autowired A a; }`),
		java(`@Service class A { @Autowired B b; } @Service class B { @Autowired A a; }`).with("application.yml", "spring.main.allow-circular-references: true"),
	},
	{
		"no constructor is chosen", "unusable_bean", "",
		java(`@Service class A { A(Rates r) {} A(Rates r, int n) {} }`), java(`@Service class A { @Autowired A(Rates r) {} A(Rates r, int n) {} }`),
	},
	{
		"a configuration is final", "unusable_bean", "",
		java(`@Configuration final class A { @Bean Long n() { return 1L; } }`),
		java(`@Configuration(proxyBeanMethods = false) final class A { @Bean Long n() { return 1L; } }`),
	},
	{
		"a bean method is private", "unusable_bean", "",
		java(`@Configuration class A { @Bean private Long n() { return 1L; } }`), java(`@Configuration class A { @Bean private static Long n() { return 1L; } }`),
	},
	{
		"a job has a parameter", "unusable_bean", "",
		java(`@Service class A { @Scheduled(fixedRate = 9999) void run(int n) {} }`), java(`@Service class A { @Scheduled(fixedRate = 9999) void run() {} }`),
	},
	{
		"an initialiser has a parameter", "unusable_bean", "",
		java(`@Service class A { @jakarta.annotation.PostConstruct void init(Rates r) {} }`), java(`@Service class A { @Autowired void init(Rates r) {} }`),
	},
	{
		"a cron has five fields", "bad_schedule", "",
		java(`@Service class A { @Scheduled(cron = "0 2 * * *") void run() {} }`), java(`@Service class A { @Scheduled(cron = "@daily") void run() {} }`),
	},
	{"a job has no time", "bad_schedule", "", java(`@Service class A { @Scheduled void run() {} }`), java(`@Service class A { @Scheduled(cron = "-") void run() {} }`)},
	{
		"a property is set nowhere", "missing_property", "",
		java(`@Service class A { @Value("${acme.limit}") int n; }`), java(`@Service class A { @Value("${acme.limit:3}") int n; }`),
	},
	{
		"a constructor's property is set nowhere", "missing_property", "",
		java(`@Service class A { A(@Value("${acme.greeting} ${acme.max-rate}") String s) {} }`),
		java(`@Service class A { A(@Value("${acme.greeting} ${acme.max-rate}") String s) {} }`).with("application.yml", "acme:\n  maxRate: 3"),
	},
	{
		"a property's file is not there", "missing_property", "",
		java(`@Configuration class A { @Bean Long n(@Value("${acme.limit}") long n) { return n; } }`),
		java(`@Configuration @PropertySource("classpath:own.properties") class A { @Bean Long n(@Value("${acme.limit}") long n) { return n; } }`).
			with("own.properties", "acme.limit=3"),
	},
	{
		"a property's file is not loaded", "missing_property", "",
		java(`@Service class A { @Value("${acme.limit}") int n; }`).with("own.properties", "acme.limit=3"),
		java(`@Service @PropertySources(@PropertySource("own.properties")) class A { @Value("${acme.limit}") int n; }`).with("own.properties", "acme.limit=3"),
	},
	{
		"a property is in a file of another kind", "missing_property", "",
		java(`@Service class A { @Value("${author}") String s; }`).with("own.yml", "gen:\n  author: ann"),
		java(`@Service @PropertySource("classpath:own.yml") class A { @Value("${author}") String s; }`).with("own.yml", "gen:\n  author: ann"),
	},
	{
		"an auto-configuration that fails is not excluded", "missing_bean", "",
		java(`@Configuration class A { A(Ledger l) {} }`).elsewhere().with(imports, "PACKAGE.A"),
		change{java: `@Configuration class A { A(Ledger l) {} }`, outside: true, files: map[string]string{
			imports: "PACKAGE.A", "application.yml": "spring.autoconfigure.exclude: [PACKAGE.A]",
		}},
	},
	{
		"an application has an initializer for a war", "missing_bean", "", java(needsLedger + warInitializer),
		java(warInitializer + `@Service class A { @Repository interface Nested {} }`),
	},
	{
		"a stereotype's value is a name", "duplicate_bean", "",
		java(stereotype + `{ String value(); } @Step("a") class A {} @Step("a") class B {}`), java(stereotype + `{ int value(); } @Step(1) class A {} @Step(1) class B {}`),
	},
	{
		"an auto-configuration is only in spring.factories", "not_scanned", "",
		asking("/x", answersOK).elsewhere().with("META-INF/spring.factories", "org.springframework.boot.autoconfigure.EnableAutoConfiguration=PACKAGE.A"),
		asking("/x", answersOK).with("META-INF/spring.factories", "org.springframework.boot.autoconfigure.EnableAutoConfiguration=PACKAGE.A"),
	},
	{
		"a component lies outside the scan", "not_scanned", "", asking("/x", answersOK).elsewhere(),
		asking("/x", answersOK).elsewhere().with(imports, "PACKAGE.A"),
	},
	{
		"an initialiser is of javax", "ignored_annotation", "",
		asking("/x", initialised+`@javax.annotation.PostConstruct void init() { s = "ok"; }`),
		asking("/x", initialised+`@javax.annotation.PostConstruct void init() { s = "ok"; }`).withJavax(),
	},
	{
		"a resource is of javax", "ignored_annotation", "",
		asking("/x", `@javax.annotation.Resource Rates r; @GetMapping("/x") String x() { return r == null ? "no" : "ok"; }`),
		asking("/x", `@jakarta.annotation.Resource Rates r; @GetMapping("/x") String x() { return r == null ? "no" : "ok"; }`),
	},
	{
		"a constraint is of javax", "ignored_annotation", withValidator,
		asking("/x", `@javax.validation.constraints.NotNull String s; `+validates).withJavax(), asking("/x", `@jakarta.validation.constraints.NotNull String s; `+validates),
	},
	{
		"a static field is to be filled", "ignored_annotation", "",
		asking("/x", `@Value("ok") static String s = "no"; @GetMapping("/x") String x() { return s; }`),
		asking("/x", `@Value("ok") static String s = "no"; @Value("ok") void set(String v) { s = v; } @GetMapping("/x") String x() { return s; }`),
	},
}

const validates = `@Autowired jakarta.validation.Validator v; @GetMapping("/x") String x() { return v.validate(this).isEmpty() ? "no" : "ok"; }`

var routeMutations = []mutation{
	{"two controllers map one route", "duplicate_route", "", asking("/ping", `@GetMapping("/ping") String x() { return "ok"; }`), java(`@RestController class A { @PostMapping("/ping") void x() {} }`)},
	{
		"a prefix makes a route another's", "duplicate_route", "",
		java(`@RestController @RequestMapping("/tax") class A { @GetMapping("{id}") void x() {} }`),
		java(`@RestController @RequestMapping("/tax") class A { @GetMapping(path = "{id}", params = "full") void x() {} }`),
	},
	{
		"two routes differ in a variable's name", "duplicate_route", "",
		java(`@RestController class A { @GetMapping("/tax/{code}") void x() {} }`), java(`@RestController class A { @GetMapping("/tax/all") void x() {} }`),
	},
	{
		"two controllers inherit one route", "duplicate_route", "",
		java(`class S { @GetMapping("/s") void x() {} } @RestController class A extends S {} @RestController class B extends S {}`),
		java(`class S { @GetMapping("/s") void x() {} } @RestController class A extends S {} @RestController @RequestMapping("/b") class B extends S {}`),
	},
	{
		"a path lacks its variable", "missing_path_variable", "",
		asking("/x/ok", `@GetMapping("/x/{id}") String x(@PathVariable String code) { return code; }`),
		asking("/x/ok", `@GetMapping("/x/{id:\\w+}") String x(@PathVariable("id") String code) { return code; }`),
	},
	{
		"a request parameter has no name", "unnamed_parameter", "",
		asking("/x?page=1", `@GetMapping("/x") String x(@RequestParam int page) { return "ok"; }`).unnamedParameters(),
		asking("/x?page=1", `@GetMapping("/x") String x(@RequestParam("page") int page, @RequestParam Map<String, String> all) { return "ok"; }`).unnamedParameters(),
	},
	{
		"a plain parameter has no name", "unnamed_parameter", "",
		asking("/x?s=ok", `@GetMapping("/x") String x(String s) { return s; }`).unnamedParameters(), asking("/x?s=ok", `@GetMapping("/x") String x(String s) { return s; }`),
	},
}
