package gate

import (
	"slices"

	"oodrel/internal/codes"
)

// Rule is a group of checks that is set to one level.
type Rule string

// The rules.
const (
	Linkage          Rule = "linkage"
	Shadowing        Rule = "shadowing"
	JavaLevel        Rule = "java_level"
	Direction        Rule = "direction"
	Domain           Rule = "domain"
	BizSize          Rule = "biz_size"
	BizRemoved       Rule = "biz_removed"
	BizDowngrade     Rule = "biz_downgrade"
	Requirements     Rule = "requirements"
	Services         Rule = "services"
	Migrations       Rule = "migrations"
	MigrationHistory Rule = "migration_history"
	Wiring           Rule = "wiring"
	Resources        Rule = "resources"
	Packaging        Rule = "packaging"
	Libraries        Rule = "libraries"
	Knowledge        Rule = "knowledge"
)

// Level is what a rule's findings do to a release.
type Level string

// The levels.
const (
	Error Level = "error"
	Warn  Level = "warn"
	Off   Level = "off"
)

// DefaultBizSize is the size past which a business jar is reported.
const DefaultBizSize = 1 << 20

// Settings is an application's part in the rules.
type Settings struct {
	// Levels holds the rules that are not at their default.
	Levels         map[Rule]Level
	OwnPackages    []string
	ForbiddenTerms []string
	BizSize        int64
}

// kind is one sort of finding.
type kind struct {
	code string
	rule Rule
	hint string
}

const rebuild = "build the jar against what this release has, or send the jar that it needs along with it"

var kinds []*kind

func declare(rule Rule, code, hint string) *kind {
	kinds = append(kinds, &kind{code, rule, hint})
	return kinds[len(kinds)-1]
}

var (
	missingClass   = declare(Linkage, codes.MissingClass, rebuild)
	missingMethod  = declare(Linkage, codes.MissingMethod, rebuild)
	missingField   = declare(Linkage, codes.MissingField, rebuild)
	inaccessible   = declare(Linkage, codes.Inaccessible, rebuild)
	wrongKind      = declare(Linkage, codes.WrongKind, rebuild)
	unimplemented  = declare(Linkage, codes.UnimplementedMethod, "implement it and build the jar again, or give the method a default")
	malformedClass = declare(Linkage, codes.MalformedClass, "build the jar again; resource filtering that touches class files is a common cause")
	misplacedClass = declare(Linkage, codes.MisplacedClass, "ship the plain jar, not one that Spring Boot's plugin has repackaged")
	unreadableJar  = declare(Linkage, codes.UnreadableJar, "send the jar again, or run `oodrel verify --repair`")
	optionalUses   = declare(Linkage, codes.OptionalReferences, "if the application needs them, send the jars that have them")
	shadowedClass  = declare(Shadowing, codes.ShadowedClass, "keep each class in one jar: give the dependency the scope `provided`, or relocate the copy")
	twoVersions    = declare(Shadowing, codes.TwoVersions, "take the unwanted one out; a build without `clean` often leaves the older behind")
	classTooNew    = declare(JavaLevel, codes.ClassTooNew, "compile it with --release set to the application's Java, or upgrade the JDK first")
	jdkUnknown     = declare(JavaLevel, codes.JDKUnknown, "name the JDK's home with gate.jdk in the configuration, or --jdk for `oodrel gate`")
	wrongDirection = declare(Direction, codes.WrongDirection, "move what is shared, or an interface for it, into a lower layer")
	forbiddenTerm  = declare(Direction, codes.ForbiddenTerm, "move that code to the domain or a business jar")
	apiRemoved     = declare(Domain, codes.APIRemoved, "keep it and mark it @Deprecated: business jars, and those of earlier releases, may use it")
	apiChanged     = declare(Domain, codes.APIChanged, "keep the old form, and add the new one beside it")
	abstractAdded  = declare(Domain, codes.AbstractMethodAdded, "give it a default, or put it in a new interface")
	knowledgeGone  = declare(Domain, codes.KnowledgeRemoved, "keep the file; the domain only grows")
	bizTooLarge    = declare(BizSize, codes.BizTooLarge, "leave bundled libraries to the platform, or raise gate.biz_size")
	bizVanishes    = declare(BizRemoved, codes.BizVanishes, "put it back, or ask for its removal with --remove")
	bizDowngraded  = declare(BizDowngrade, codes.BizDowngraded, "check that this is the jar that you meant; `oodrel rollback --jar` is the way back")
	unmet          = declare(Requirements, codes.UnmetRequirement, "send a version that fits along with it, or change Oodrel-Requires in its manifest")
	badRequirement = declare(Requirements, codes.BadRequirement, "write it like `Oodrel-Requires: finance-domain >= 2.1, < 3; com.acme:rates`")
	missingService = declare(Services, codes.MissingServiceClass, "correct the name in that file, or send the jar that has the class")
	migrationNoted = declare(Migrations, codes.Migration, "a rollback does not undo it; if earlier releases cannot run on the new schema, add --irreversible")

	oneWayMigration  = declare(Migrations, codes.OneWayMigration, "if earlier releases cannot run on the new schema, add --irreversible")
	migrationRefused = declare(MigrationHistory, codes.MigrationRefused, "leave what has been applied as it is, and put the change into a new migration that comes last")
	migrationIgnored = declare(MigrationHistory, codes.MigrationIgnored, "name it with a capital V, and two underscores after the version")
	notScanned       = declare(Wiring, codes.NotScanned, "move it into a package that is scanned, or @Import it")
	_                = declare(Wiring, codes.NoDirectoryEntries, "build the jar with directory entries, as Maven, Gradle and `jar` do")
	_                = declare(Wiring, codes.MissingBean, "make a class of that type a component, or send the jar that has one along with it")
	_                = declare(Wiring, codes.AmbiguousBean, "mark one of them @Primary, or name one with @Qualifier")
	duplicateBean    = declare(Wiring, codes.DuplicateBean, "give one of them another name")
	beanCycle        = declare(Wiring, codes.BeanCycle, "break the cycle, or put @Lazy on one of its injections")
	_                = declare(Wiring, codes.UnusableBean, "change that declaration, and build the jar again")
	_                = declare(Wiring, codes.MissingProperty, "set it, or give it a default, as in ${name:default}")
	badConfiguration = declare(Wiring, codes.BadConfiguration, "correct the file, and build the jar again")
	duplicateRoute   = declare(Wiring, codes.DuplicateRoute, "give one of them another path, method or condition")
	_                = declare(Wiring, codes.MissingPathVariable, "use the same name in the path and in @PathVariable")
	_                = declare(Wiring, codes.UnnamedParameter, "compile with -parameters, or write the name in the annotation")
	_                = declare(Wiring, codes.IgnoredAnnotation, "use the annotation that this Spring reads")
	_                = declare(Wiring, codes.BadSchedule, "correct the @Scheduled annotation")
	badMapper        = declare(Wiring, codes.BadMapper, "correct the file, or send the jar that has the class")
	hiddenResource   = declare(Resources, codes.HiddenResource, "keep the file in one jar, or give one of them another name")
	staleSignature   = declare(Packaging, codes.StaleSignature, "leave META-INF/*.SF, *.RSA, *.DSA and *.EC out when you shade or patch a jar")
	badLaunch        = declare(Packaging, codes.BadLaunch, "build the application jar again, against the libraries that it ships with")
	neverRead        = declare(Packaging, codes.NeverRead, "take it out with --remove, or correct loader_path or the application jar's Class-Path")
	brokenLibrary    = declare(Libraries, codes.BrokenLibrary, "change the libraries that belong together in one release, as Spring Boot's dependency management gives them")
)

var (
	badKnowledge     = declare(Knowledge, codes.MalformedKnowledge, "correct the file and save it as UTF-8, or split it if it is too large")
	knowledgeLost    = declare(Knowledge, codes.KnowledgeLost, "put it back, and add what is new beside it; the domain only grows")
	secondMeaning    = declare(Knowledge, codes.SecondMeaning, "keep the word's meaning, and take another word for the new one")
	danglingEdge     = declare(Knowledge, codes.DanglingEdge, "correct the id, or add the step")
	missingFlowClass = declare(Knowledge, codes.MissingFlowClass, "correct the name in that file, or send the jar that has the class")
	unattendedLoop   = declare(Knowledge, codes.UnattendedLoop, "lead the loop through a HUMAN step, or take one of its edges out")
)

// These have the code of another kind, and a hint of their own.
var (
	badManifest    = unreadableJar.hinting("correct META-INF/MANIFEST.MF, save it as UTF-8 without a byte order mark, and build the jar again")
	noLoaderPath   = neverRead.hinting("build it into the jar, and send that with `--boot-jar JAR --remove lib/`; or start PropertiesLauncher, by the layout ZIP or main_class")
	hiddenMapper   = badMapper.hinting("write classpath*: in mapper-locations")
	cutRequirement = badRequirement.hinting("end the manifest with a newline")
	badService     = missingService.hinting("write one class on each line, with dots in its name")
)

func (k *kind) hinting(hint string) *kind { return &kind{k.code, k.rule, hint} }

// Rules lists every rule.
func Rules() (rules []Rule) {
	for _, k := range kinds {
		if !slices.Contains(rules, k.rule) {
			rules = append(rules, k.rule)
		}
	}
	return rules
}

// Codes lists what can be allowed: each finding's code, and each rule's name.
func Codes() (names []string) {
	for _, k := range kinds {
		names = append(names, k.code)
	}
	for _, rule := range Rules() {
		names = append(names, string(rule))
	}
	return names
}

// Only returns the settings with every other rule off.
func (s Settings) Only(rules ...Rule) Settings {
	levels := map[Rule]Level{}
	for _, other := range Rules() {
		levels[other] = Off
	}
	for _, rule := range rules {
		levels[rule] = s.Level(rule)
	}
	s.Levels = levels
	return s
}

// Level is the rule's setting, or its default.
func (s Settings) Level(rule Rule) Level {
	switch level, set := s.Levels[rule]; {
	case set:
		return level
	case rule == BizSize || rule == BizDowngrade || rule == Migrations:
		return Warn
	}
	return Error
}
