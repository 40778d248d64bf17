package e2e

import (
	"fmt"

	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

var librarySubject = subject{
	family:         fixture.Library,
	script:         visitLibrary,
	sessionRequest: "GET /my/basket",
	override:       []string{"--allow", "wrong_direction", "--reason", "the platform uses the domain's interfaces"},
}

const (
	inChinese = "Accept-Language: zh-CN"
	sendsJSON = "Content-Type: application/json"
)

type libraryVisit struct {
	stranger, ann, bob, guest    *rig.Visitor
	domain, catalog, loans, desk variant
}

func visitLibrary(visit *rig.Visit, mix fixture.Mix) *rig.Visitor {
	v := libraryVisit{
		stranger: visit.Visitor("stranger"), ann: visit.Visitor("ann"), bob: visit.Visitor("bob"), guest: visit.Visitor("guest"),
		domain: variant(mix["domain"]), catalog: variant(mix["catalog"]), loans: variant(mix["loans"]), desk: variant(mix["desk"]),
	}
	v.logIn()
	v.crossLayers()
	v.readResources()
	v.browse()
	v.fillBaskets()
	v.borrow()
	v.meetErrors()
	v.readBoard()
	return v.ann
}

func (v libraryVisit) logIn() {
	const home = "Location: http://app.example/\n"
	v.stranger.Ask("GET /actuator/health").Want(200, "UP")
	v.stranger.Ask("GET /my/name").Want(302, "/login")
	v.stranger.LogIn("secret").Want(302, "/login?error")
	v.ann.LogIn("secret").Want(302, home)
	v.bob.LogIn("secret").Want(302, home)
	v.ann.Ask("GET /my/name").Want(200, "ann [ROLE_READER]")

	v.guest.LogIn("secret").Want(302, v.desk.or(home, "/login?error"))
	if name := v.guest.Ask("GET /my/name"); v.desk == fixture.Absent {
		name.Want(302, "/login")
	} else {
		name.Want(200, fmt.Sprint("ROLE_GUEST_", v.desk))
	}
}

func (v libraryVisit) crossLayers() {
	ask := v.stranger.Ask
	ask("GET /holder").Want(200, "this context")
	ask("GET /fees").Want(200, fmt.Sprint("postage ", v.catalog), v.loans.or(fmt.Sprint("fine ", 3*v.loans), ""))
	ask("GET /formats").Want(200, fmt.Sprint("paper ", v.catalog), v.loans.or(v.loans.says("", "audio"), ""))
	ask("GET /greeting").Want(200, v.desk.or(fmt.Sprint("hello from desk ", v.desk), "nobody greets"))
	ask("GET /motto").Want(200, v.desk.or(fmt.Sprint("motto of desk ", v.desk), "no motto"))
	ask("GET /hours").Want(200, v.desk.or(v.desk.says("9 to 5, and late", "9 to 5"), "9 to 5"))
	ask("GET /shelf").Want(200, fmt.Sprintf("shelf %d-1 by catalog %d", v.domain, v.catalog))
	v.desk.serves(ask("GET /seal"), 200, fmt.Sprint("sealed by desk ", v.desk), fmt.Sprint("REQUEST at desk ", v.desk))
	if rules := ask("GET /rules"); v.domain == 1 {
		rules.Want(404)
	} else {
		rules.Want(200, "be quiet")
	}
}

func (v libraryVisit) readResources() {
	v.stranger.Ask("GET /notice").Want(200, "closed on Sundays")
	v.stranger.Ask("GET /catalog.css").Want(200, fmt.Sprintf("margin: %dem", v.catalog))

	// Where two jars have the file, lib/biz comes before lib/domain.
	brand := fmt.Sprint("brand of domain ", v.domain)
	if v.desk == 1 {
		brand = "brand of desk 1"
	}
	v.stranger.Ask("GET /brand.txt").Want(200, brand)
}

func (v libraryVisit) browse() {
	ask, says := v.ann.Ask, v.catalog.says
	ask("GET /books?page=1").Want(200, says("Books of Town Library", "Catalog of Town Library"), says(">Ulysses<", ">3. Beloved<"))
	ask("GET /books?page=2", inChinese).Want(200, says("Town Library的图书", "Town Library的目录"), v.domain.says("3 in all", "4 in all"))
	ask("GET /settings").Want(200, says(`{"pageSize":2}`, `{"curator":"Cleo","pageSize":3}`))

	// Only the first variant has a cache.
	ask("GET /cards/1").Want(200, says(`{"title":"Emma","lookUp":1}`, `{"name":"Emma","lookUp":1}`))
	ask("GET /cards/1").Want(200, says(`"lookUp":1`, `"lookUp":2`))

	v.ann.Send("POST /wishes", `{"title":"Dune","copies":1}`, sendsJSON).Want(200, `{"title":"Dune","copies":1}`)
	v.ann.Send("POST /wishes", `{"title":"","copies":0}`, sendsJSON).Want(422, says(`["title must not be blank"]`, "copies must be"))
	v.ann.Send("POST /wishes", `{"title":"","copies":1}`, sendsJSON, inChinese).Want(422, "不能为空")
}

func (v libraryVisit) fillBaskets() {
	v.ann.Ask("POST /my/basket?book=1").Want(200, "Emma")
	v.ann.Ask("POST /my/basket?book=3").Want(200, "Beloved")
	v.ann.Ask("POST /my/basket?book=2", noToken).Want(403)
	v.ann.Ask("GET /my/basket").Want(200, `[{"id":1,"title":"Emma"},{"id":3,"title":"Beloved"}],"last":{"title":"Beloved"}`)
	v.bob.Ask("GET /my/basket").Want(200, `{"books":[],"last":null}`)
}

func (v libraryVisit) borrow() {
	serves, says := v.loans.serves, v.loans.says
	serves(v.ann.Ask("POST /my/loans?book=1", inChinese), 200, says("lent by loans 1", "已借出"))
	serves(v.ann.Ask("POST /my/loans?book=2"), 500, "for reference only")
	serves(v.ann.Ask("GET /my/loans"), 403)
	// The second loan is rolled back.
	serves(v.bob.Ask("GET /my/loans"), 200, says(`[{"book":1,"reader":"ann"}]`, `[{"book":1,"days":12,"reader":"ann"}]`))

	// The first variant keeps the ten days of a failed extension, and tells only staff.
	serves(v.ann.Ask("POST /my/extension"), 500, "cannot extend")
	serves(v.bob.Ask("GET /my/days"), 200, says("21 days", "12 days"))
	if days := v.ann.Ask("GET /my/days"); v.loans == 1 {
		days.Want(403)
	} else {
		serves(days, 200)
	}
}

func (v libraryVisit) meetErrors() {
	const plain = "Whitelabel"
	secondPass := v.desk.or(fmt.Sprint("ERROR at desk ", v.desk), "")
	v.ann.Ask("GET /broken").Want(500, `"message":"out of order"`, secondPass)
	v.ann.Ask("GET /broken", acceptHTML).Want(500, v.desk.or(fmt.Sprintf("Desk %d is sorry", v.desk), plain), secondPass)
	v.ann.Ask("GET /nowhere", acceptHTML).Want(404, v.desk.or(v.desk.says(plain, "Ask the desk for /nowhere"), plain))
	v.ann.Ask("GET /cards/first").Want(400)
	v.ann.Ask("DELETE /settings").Want(405)
}

// readBoard sees what the jobs and the listener have posted.
func (v libraryVisit) readBoard() {
	notes := []string{fmt.Sprint("dusted by catalog ", v.catalog)}
	if v.loans == 1 {
		notes = append(notes, "reminded by loans 1")
	}
	for _, note := range notes {
		v.stranger.Await("GET /board", note)
	}
	if v.desk != fixture.Absent && v.loans != fixture.Absent {
		notes = append(notes, fmt.Sprintf("desk %d saw ann borrow", v.desk))
	}
	v.stranger.Ask("GET /board").Want(200, notes...)
}
