package split

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/release"
	"oodrel/release/gate"
)

var cases = []struct {
	sample
	// layers has "PART:LAYER" or "PART:BIZJAR" in the proposal's order, and wrong "CLASS>TARGET".
	layers, wrong, says string
	useless             bool
}{
	{
		sample: sample{name: "features", classes: `Main
			config.Web
			money.Money
			pdf.Writer money.Money
			税.Api! 税.inner.Rule money.Money pdf.Writer
			税.inner.Rule
			fees.Api! money.Money customer.Customer
			customer.Api! customer.Customer
			customer.Customer`},
		layers: "Main:platform config:platform customer:domain money:domain fees:fees pdf:税 税:税",
		says:   "used by fees, through Customer alone; what those do not need could be a business jar",
	},
	{
		sample: sample{name: "container", classes: "Main\ncommon.a.A\ncommon.b.B\nmodules.tax.web.Api! common.a.A\nmodules.fees.Api! common.b.B"},
		layers: "Main:platform common:domain modules.fees:fees modules.tax:tax", says: "2 business jars, with 2 of your 5 classes",
	},
	{
		sample: sample{name: "main", classes: "Main tax.Api @boot.Start\nboot.Start\ntax.Api!\nfees.Api!"},
		layers: "Main:platform boot:platform fees:fees tax:tax", wrong: "Main>tax.Api", says: "platform code may not use the biz layer: the main class",
	},
	{
		sample: sample{name: "settings", classes: "Main\nconfig.Web @tax.Api money.Money\nmoney.Money\ntax.Api! money.Money"},
		layers: "Main:platform config:domain money:domain tax:tax", wrong: "config.Web>tax.Api", says: "names, in an annotation or a type,",
	},
	{
		sample: sample{name: "slip", classes: "Main\ncommon.Util\ncommon.Log <tax.Rule\ntax.Rule\ntax.Api! common.Util\nfees.Api! common.Util"},
		layers: "Main:platform common:domain fees:fees tax:tax", wrong: "common.Log>tax.Rule", says: "this closes a cycle",
	},
	{
		sample: sample{name: "tangle", classes: `Main
			common.A tax.A tax.B tax.C
			common.B tax.A tax.B tax.C
			tax.A! common.A
			tax.B
			tax.C
			fees.Api! common.A`},
		layers: "Main:platform common:domain tax:domain fees:fees", says: "the weakest link is tax to common (1 reference, the first from A to A)",
	},
	{
		sample: sample{name: "pair", classes: "Main\ntax.Api! fees.Api\nfees.Api! tax.Api\nother.Api!"},
		layers: "Main:platform fees:fees tax:fees other:other", says: "in one cycle, and so one jar, with tax",
	},
	{
		sample: sample{name: "technical", classes: `Main
			controller.Tax! service.Tax
			controller.Fees! service.Fees
			service.Tax mapper.Tax
			service.Fees mapper.Tax
			mapper.Tax
			job.Nightly! service.Tax`},
		layers: "Main:platform mapper:domain service:domain controller:controller job:job", useless: true,
		says: "divided by technical layer (controller, mapper and service)",
	},
	{
		sample: sample{name: "across", classes: `Main
			controller.tax.Api! service.impl.tax.Tax
			controller.fees.Api! service.fees.Fees
			service.impl.tax.Tax service.util.Base
			service.fees.Fees service.util.Base
			service.util.Base`},
		layers: "Main:platform service:domain *.fees:fees *.tax:tax",
	},
	{sample: sample{name: "flat", classes: "Main\nApi! Tax\nTax"}, layers: "Main:platform com.flat:flat", useless: true, says: "just 1 business jar"},
	{
		sample: sample{
			name: "admin", classes: "Main\nweb.Users! system.Users quartz.Job\nsystem.Users common.Util\nquartz.Job common.Util\ngen.Api! common.Util\ncommon.Util",
			jars: map[string]string{
				"BOOT-INF/lib/common-1.0.jar": "common", "BOOT-INF/lib/system-1.0.jar": "system",
				"BOOT-INF/lib/quartz-1.0.jar": "quartz", "BOOT-INF/lib/gen-1.0.jar": "gen",
			},
		},
		layers: "Main:platform common-1.0.jar:domain quartz-1.0.jar:domain system-1.0.jar:domain gen-1.0.jar:gen web:web",
	},
	{
		sample: sample{name: "entrance", classes: "Main\ncontroller.Api! core.A\ncore.A\ncore.B"},
		layers: "Main:platform controller:controller core:controller", useless: true, says: "divided by technical layer (controller)",
	},
	{
		sample: sample{
			name: "named", classes: "Main\ntax.Api! json.Json\nfees.Api! json.Json\njson.Json", own: []string{"com.named"},
			jars: map[string]string{"BOOT-INF/lib/lib-json-2.0.jar": "json"},
		},
		layers: "Main:platform lib-json-2.0.jar:domain fees:fees tax:tax",
	},
	{
		sample: sample{
			name: "tree", classes: "Main\ncommons.Log\nidle.Contract\nfees.Api! commons.Log\ntax.Api! rates.Rates\nrates.Rates\njson.Json",
			jars: map[string]string{
				"lib/commons-1.0.jar": "commons", "lib/fees-1.0.jar": "fees", "lib/domain/idle-1.0.jar": "idle", "lib/domain/words-1.0.jar": "",
				"lib/biz/tax-1.0.jar": "tax", "lib/biz/rates-1.0.jar": "rates", "lib/biz/lib-json-2.0.jar": "json",
			},
			own: []string{"com.tree.commons", "com.tree.idle", "com.tree.fees", "com.tree.tax", "com.tree.rates"},
		},
		layers: "Main:platform commons-1.0.jar:platform lib-json-2.0.jar:platform idle-1.0.jar:domain words-1.0.jar:domain " +
			"fees-1.0.jar:fees rates-1.0.jar:rates tax-1.0.jar:tax",
		wrong: "tax.Api>rates.Rates", says: "2 parts would move",
	},
}

func TestProposals(t *testing.T) {
	t.Parallel()
	var samples []sample
	for _, c := range cases {
		samples = append(samples, c.sample)
	}
	compiled := compile(t, samples...)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			jars := c.layout(compiled)
			p, err := propose(t, c.input(t, jars))
			require.NoError(t, err)
			var layers, wrong []string
			for _, part := range p.Parts {
				layers = append(layers, part.Name+":"+cmp.Or(part.BizJar, string(part.Layer)))
			}
			for _, reference := range p.Wrong {
				wrong = append(wrong, reference.Class+">"+reference.Target)
			}
			assert.Equal(t, c.layers, strings.ReplaceAll(strings.Join(layers, " "), c.full(""), ""))
			assert.Equal(t, c.wrong, strings.ReplaceAll(strings.Join(wrong, " "), c.full(""), ""))
			assert.Equal(t, !c.useless, p.Useful, p.Summary)
			assert.Contains(t, fmt.Sprint(p), c.says)
			c.assertGateAgrees(t, p, jars)
		})
	}
}

func randomSample(seed uint64) sample {
	random := rand.New(rand.NewPCG(seed, 0))
	s := sample{name: fmt.Sprint("random", seed), jars: map[string]string{}}
	classes := []string{"Main", "Root"}
	places := []string{"", "BOOT-INF/lib/", "lib/", "lib/domain/", "lib/biz/"}[:1+seed%5]
	for _, name := range []string{"config", "a", "b", "c", "d", "e"} {
		classes = append(classes, name+".A", name+".B")
		if place := places[random.IntN(len(places))]; place != "" {
			s.jars[place+name+"-1.0.jar"] = name
		}
	}
	for _, class := range classes {
		s.classes += class + []string{"!", "", "", ""}[random.IntN(4)]
		for range random.IntN(2 + int(seed%3)) {
			s.classes += " " + classes[random.IntN(len(classes))]
		}
		s.classes += "\n"
	}
	return s
}

func TestTheGateFindsJustTheNamedReferencesInRandomApplications(t *testing.T) {
	t.Parallel()
	var samples []sample
	for seed := range uint64(90) {
		samples = append(samples, randomSample(seed))
	}
	compiled := compile(t, samples...)
	var wrong int
	for _, s := range samples {
		t.Run(s.name, func(t *testing.T) {
			jars := s.layout(compiled)
			in := s.input(t, jars)
			p, err := propose(t, in)
			require.NoError(t, err)
			s.assertGateAgrees(t, p, jars)
			again, _ := propose(t, in)
			assert.Equal(t, p, again)
			wrong += len(p.Wrong)
		})
	}
	assert.Greater(t, wrong, 50, "the samples must have something to find")
}

func TestAnOrganisationsLibrariesAreNotItsProduct(t *testing.T) {
	for main, want := range map[string][]string{
		"com/netflix/conductor/Main": {"com/netflix/conductor/core"},
		"com/netflix/server/Main":    {"com/netflix/conductor/core", "com/netflix/servo"},
		"com/github/ann/Main":        nil,
	} {
		survey := gate.Survey{MainClass: main, OwnPackages: []string{strings.Join(strings.Split(main, "/")[:2], "/") + "/"}}
		survey.Jars = []*gate.Surveyed{{Application: true}}
		for _, name := range []string{"com/netflix/conductor/core", "com/netflix/servo", "com/github/bob"} {
			survey.Jars = append(survey.Jars, &gate.Surveyed{Packages: []string{name}})
		}
		var got []string
		for _, j := range survey.Jars[1:] {
			if isModule(j, survey, ownPackages(survey)) {
				got = append(got, j.Packages...)
			}
		}
		assert.Equal(t, want, got, main)
	}
}

func TestAJarThatUsesOwnCodeIsOwn(t *testing.T) {
	uses := func(holder *gate.Surveyed) *gate.Surveyed {
		return &gate.Surveyed{Classes: []gate.SurveyedClass{{Name: "other/A", References: []gate.Reference{{Class: "B", Holder: holder}}}}}
	}
	app, library := &gate.Surveyed{Application: true}, uses(nil)
	plugin := uses(app)
	extension := uses(plugin)
	own := ownJars(gate.Survey{MainClass: "acme/Main", Jars: []*gate.Surveyed{app, extension, plugin, library}}, nil)
	assert.Equal(t, []bool{true, true, false}, []bool{own[extension], own[plugin], own[library]})
}

func TestLimits(t *testing.T) {
	classes := &gate.Surveyed{Application: true, BootClasses: true, Layer: release.Platform}
	survey := gate.Survey{MainClass: "acme/Main", Jars: []*gate.Surveyed{classes}}
	main := gate.SurveyedClass{Name: survey.MainClass, Own: true}
	feature := func(i int) gate.SurveyedClass {
		return gate.SurveyedClass{Name: fmt.Sprintf("acme/f%d/Api", i), Own: true, References: []gate.Reference{{Class: "web/Controller"}}}
	}
	for i := range maxUnits - 1 {
		classes.Classes = append(classes.Classes, feature(i))
		main.References = append(main.References, gate.Reference{Class: feature(i).Name, Holder: classes})
	}
	classes.Classes = append(classes.Classes, main)
	p, err := Propose(survey)
	require.NoError(t, err)
	assert.Len(t, p.Wrong, maxWrong)
	assert.Equal(t, maxUnits-1-maxWrong, p.WrongOmitted)

	classes.Classes = append(classes.Classes, feature(maxUnits))
	_, err = Propose(survey)
	assert.True(t, fault.Is(err, codes.TooLarge), err)
}

func TestAnOwnClassThatCannotBeReadFailsTheSurvey(t *testing.T) {
	s := sample{name: "acme"}
	in := s.input(t, layout{release.AppJar: []fixture.Entry{{Name: "com/acme/Main.class", Data: []byte("cut")}}})
	_, err := new(gate.Gate).Survey(in)
	assert.True(t, fault.Is(err, codes.BadJar), err)
	assert.ErrorContains(t, err, "com/acme/Main.class cannot be loaded")
}
