package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func BenchmarkDev(b *testing.B) {
	const warmUps, rounds = 5, 9
	h, plain := rig.New(b), exampleHost(b)
	h.Configure("strategy: swap", "health: {timeout: 5m}", h.SandboxSection(h.MirrorKey()))
	h.OK("deploy", "v0", "--dir", fixture.Finance(b).Tree)
	h.Serve()
	dir, outside := h.ExampleWorkspace(), fixture.PublicDir(b)
	fixture.CopyTree(b, dir, outside)
	h.OK("sandbox", "provision", dir)
	dev := h.Develop(dir)
	const source = "/biz/tax/src/main/java/com/example/finance/tax/SalesTax.java"

	var saves, peers []time.Duration
	for round := range warmUps + rounds {
		surcharge := fmt.Sprintf("return BigDecimal.valueOf(%d).add(amount.multiply(rate)); //", round+1)
		edit := func(dir string) {
			h.Edit(dir+source, "applyTo(BigDecimal amount) {\n", "applyTo(BigDecimal amount) {\n if (rate != null) "+surcharge+"\n")
		}
		began := time.Now()
		edit(dir)
		for !strings.Contains(dev.Get(invoicePath).Body, fmt.Sprint(20+round, ".00")) {
			require.Less(b, time.Since(began), 2*time.Minute, dev.Output())
			time.Sleep(5 * time.Millisecond)
		}
		saves = append(saves, time.Since(began))
		dev.Await(rig.Served, round+2)

		edit(outside)
		began = time.Now()
		shell(b, `cd "$1"; mvn -B -o package -DskipTests`, outside)()
		packaging := time.Since(began)
		peers = append(peers, packaging+plain.timePlainStart())
	}
	ratio("`dev`, from a save to the first new answer", median(saves[warmUps:]), "`mvn package` and a start", median(peers[warmUps:]), 0.15)
	ratio("an instance's first save", saves[0], "`mvn package` and a start", median(peers[warmUps:]), 0)
	b.Log("\nsaves", saves, "\npeer", peers)
}
