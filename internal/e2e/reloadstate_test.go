package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func newWizard(t *testing.T) *rig.Shop {
	onlyWithAllStacks(t)
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat, fixture.Wizard)
	shop.Set()
	shop.Use(reload, "bluegreen: {drain_timeout: 5m}")
	shop.OK("deploy", "v1", "--dir", shop.Tree())
	return shop
}

func TestReloadSeesWhatASessionWouldLose(t *testing.T) {
	shop := newWizard(t)
	visit := visitor(shop)
	visit("/note?set=old")
	gate, letGo := shop.Gate("slow")
	slow := make(chan string, 1)
	go func() { slow <- visit("/slow?until=" + gate) }()
	fixture.Eventually(t, "the slow request has begun", func() bool { return len(shop.Logged("slow ")) > 0 })
	reloads(shop, "deploy", "--biz", edited(shop, "2.0", "String note;", "String coupon;", ".note", ".coupon"))
	visit("/note?set=new")
	letGo()
	assert.Equal(t, "true", <-slow, "the old request gets an object of its own class")
	assert.Equal(t, "new 1.0", visit("/note"), "it erases no field that it does not know, and what it has stored stays")

	assert.Equal(t, "19", visit("/rate"))
	reloads(shop, "deploy", "--biz", shop.Tax("2.1"))
	replaces(shop, "cannot be carried over: it is a bean whose @Value changes", "deploy", "--biz", edited(shop, "3.0", "vat:19", "vat:7"))
	assert.Equal(t, "7", visit("/rate"))

	visit("/register")
	replaces(shop, "SessionRegistry has logins", "deploy", "--biz", shop.Tax("4.0"))
}

func TestReloadSeesWhatAnUnchangedJarSetsForTheJVM(t *testing.T) {
	shop := newWizard(t)
	zone := func() string { return shop.Way.Ask("GET /zone").Body }
	plain := zone()
	shop.Fails(fault.RolledBack, "activation_failed", "deploy", "--biz", shop.Tax("1.1", "zone=Pacific/Fiji", "fail=runner"))
	assert.Equal(t, plain, zone())

	replaces(shop, "shop.Zone changes the time zone of the whole JVM", "deploy", "--biz", shop.Tax("2.0", "zone=Pacific/Fiji"))
	reloads(shop, "deploy", "--biz", shop.Tax("2.1", "zone=Pacific/Fiji"))
	assert.Equal(t, "Pacific/Fiji", zone())
	replaces(shop, "the old code has set the time zone", "deploy", "--biz", shop.Tax("3.0"))
	assert.Equal(t, plain, zone())
}
