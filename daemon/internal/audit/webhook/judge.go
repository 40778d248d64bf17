package webhook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"oodrel/internal/lazy"
)

// judge returns nil for an answer that says the event has arrived.
func (h *Hook) judge(response *http.Response, answer []byte) *failure {
	status, refusal := response.StatusCode, robotRefusal(answer)
	if status/100 == 2 || (refusal != nil && refusal.passing && status == http.StatusBadRequest) { // Feishu also limits with 400
		return refusal
	}
	f := &failure{problem: strings.TrimSpace(fmt.Sprintf("the receiver answered %d %s", status, http.StatusText(status)))}
	// Slack gives its reason in one word. Any other body could repeat the URL.
	word := strings.TrimSpace(string(answer))
	if len(word) < 40 && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz_") == "" && !strings.Contains(h.url.String(), word) {
		f.problem += ": " + word
	}
	f.passing = status >= 500 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16); err == nil {
		f.wait = time.Duration(seconds) * time.Second
	}
	return f
}

// robotAnswer is where chat robots put their verdict, mostly under the status 200.
type robotAnswer struct {
	// DingTalk and WeCom
	Errcode json.Number `json:"errcode"`
	Errmsg  string      `json:"errmsg"`
	// Feishu and Lark
	Code json.Number `json:"code"`
	Msg  string      `json:"msg"`
}

var (
	rateLimitCodes = []int64{
		130101, 410100, 660026, // DingTalk
		45009, 45033, // WeCom
		11232, // Feishu
	}
	// Not every code is documented, and Feishu's 9499 stands for a bad request too.
	rateLimitWords = lazy.Regexp(`(?i)too many (request|message)|too fast|too frequent|frequency limit|rate limit`)
	// The codes for a robot's keyword, signature or addresses: DingTalk's one, and Feishu's three.
	securityCodes = []int64{310000, 19021, 19022, 19024}
)

// errorCode is 0 for success.
func (a robotAnswer) errorCode() (field string, code int64) {
	if a.Errcode != "" {
		code, _ = a.Errcode.Int64() // a fraction is no robot's
		return "errcode", code
	}
	code, _ = a.Code.Int64()
	// Home-made receivers have a `code` too, and report success in their own ways.
	if code/100 == 2 || strings.EqualFold(a.Msg, "ok") || strings.EqualFold(a.Msg, "success") {
		return "code", 0
	}
	return "code", code
}

// robotRefusal never quotes the robot's words, which could repeat the URL.
func robotRefusal(answer []byte) *failure {
	var robot robotAnswer
	if json.Unmarshal(answer, &robot) != nil {
		return nil
	}
	field, code := robot.errorCode()
	problem := fmt.Sprintf("the receiver answered %s %d", field, code)
	switch {
	case code == 0:
		return nil
	case code == -1:
		return &failure{problem: problem + ": it is busy", passing: true}
	case slices.Contains(rateLimitCodes, code) || rateLimitWords().MatchString(cmp.Or(robot.Errmsg, robot.Msg)):
		return &failure{problem: problem + ": too many messages", passing: true, wait: time.Minute}
	case slices.Contains(securityCodes, code):
		return &failure{problem: problem + ": the robot's keyword, signature or list of addresses does not match"}
	}
	return &failure{problem: problem}
}
