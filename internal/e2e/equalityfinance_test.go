package e2e

import (
	"fmt"

	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

var financeSubject = subject{
	family:         fixture.FinanceFamily,
	script:         visitFinance,
	sessionRequest: "GET /nowhere", // which is a redirect without a login
	properties:     []string{"-Dspring.security.user.password=secret", "-Dexpenses.payout.cron=-"},
}

func visitFinance(visit *rig.Visit, mix fixture.Mix) *rig.Visitor {
	stranger, user := visit.Visitor("stranger"), visit.Visitor("user")
	stranger.Ask("GET /actuator/health").Want(200, "UP")
	stranger.Ask("GET /claims").Want(302, "/login")
	stranger.LogIn("secret").Want(302, "/login?error")
	user.LogIn("secret").Want(302, "Location: http://app.example/\n")
	user.Ask("GET /nowhere").Want(404)
	user.Ask("GET /nowhere", acceptHTML).Want(404, "Whitelabel")

	visitTax(stranger, variant(mix["tax"]))
	visitExpenses(user, variant(mix["expenses"]))
	visitReports(user, variant(mix["reports"]))

	leaver := visit.Visitor("user")
	leaver.LogIn("secret").Want(302)
	leaver.Ask("POST /logout").Want(302, "/login?logout")
	leaver.Ask("GET /nowhere").Want(302, "/login")
	return user
}

func visitTax(anyone *rig.Visitor, tax variant) {
	anyone.Ask("GET /finance/tax?amount=100").Want(200, tax.says(`"result":19.00`, `"result":21.00`))
	anyone.Ask("GET /finance/tax/invoice?amount=100").Want(200, tax.says(`"gross":119.00`, `"gross":121.00`))
	anyone.Ask("POST /finance/tax?amount=100&reference=a-1").Want(200, "EUR")
	anyone.Ask("GET /finance/tax?amount=many").Want(400)
	anyone.Ask("GET /finance/tax?amount=1e99").Want(400)
	anyone.Ask("DELETE /finance/tax/invoice").Want(405)
}

func visitExpenses(user *rig.Visitor, expenses variant) {
	expenses.serves(user.Ask("GET /finance/expenses?amount=800"), 200, `"result":500.00`)
	expenses.serves(user.Ask("POST /claims?purpose=Hotel&amount=800"), 302, "/claims")
	expenses.serves(user.Ask("POST /claims?purpose=Nothing&amount=0"), 400)
	user.Ask("POST /claims?purpose=Forged&amount=1", noToken).Want(403)
	expenses.serves(user.Ask("GET /claims"), 200, "<td>Hotel</td>", "<td>500.00</td>")
}

func visitReports(user *rig.Visitor, reports variant) {
	reports.serves(user.Ask("POST /reports/grants?to=ann&amount=5"), 200)
	reports.serves(user.Ask("POST /reports/grants?to=ann&amount=50"), 500)
	reports.serves(user.Ask("POST /reports/advances?to=bob", acceptHTML), 500, "Whitelabel")

	// The grant of 50 is rolled back. The advance is only where its method has a transaction.
	reports.serves(user.Ask("GET /reports/refunds?of=ann"), 200, reports.says(`[{"refund":5.00}]`, `[{"paid":false,"refund":5.00}]`))
	reports.serves(user.Ask("GET /reports/refunds?of=bob"), 200, reports.says(`[]`, `"refund":1.00`))
	reports.serves(user.Ask("GET /reports/totals"), 200, reports.says(`"ann","refund":5.00`, `"ann","claims":1,"refund":5.00`))
	reports.serves(user.Ask("GET /reports"), 200, fmt.Sprintf("Report %d in EUR", reports), "ann: 5.00")
}
