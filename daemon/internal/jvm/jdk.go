package jvm

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/lazy"
	"oodrel/release/gate"
)

// JDK is the Java that runs an application. Its Path is "" if that cannot be known.
type JDK struct {
	Path string
	gate.JDK
}

var javaSays = lazy.Regexp(`(?i)version "(?:1\.)?(\d{1,3})`)

// FindJDK asks the configured java, as the application's user; or else looks at the JVM that runs.
func FindJDK(app *config.App, account Account, pid int) (jdk JDK, err error) {
	switch {
	case app.Run != nil:
		var says string
		jdk.Path, says, err = askJava(app, account)
		if match := javaSays().FindStringSubmatch(says); err == nil && match != nil {
			jdk.Release, err = strconv.Atoi(match[1])
		} else if err == nil {
			err = fmt.Errorf("%s does not tell its version", jdk.Path)
		}
	case pid != 0:
		// The application's user chose this program, so it is read about and not run.
		jdk.Path, err = os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
		if err == nil {
			jdk.JDK, err = gate.ReadJDK(filepath.Dir(filepath.Dir(jdk.Path)))
		}
	}
	if err != nil {
		return jdk, fault.New(codes.NoJava, "no usable java: %w", err).
			WithHint("install a JDK that the application's user may run, and set run.java to the path of its java")
	}
	return jdk, nil
}

func askJava(app *config.App, account Account) (path, says string, err error) {
	if path, err = exec.LookPath(app.Run.Java); err != nil {
		return "", "", err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	java := exec.CommandContext(ctx, path, "-version")
	java.Dir, java.Env, java.WaitDelay = "/", account.environment(), time.Second
	java.SysProcAttr = &syscall.SysProcAttr{Credential: account.Credential()}
	output, err := java.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s -version: %w %.300s", path, err, strings.TrimSpace(string(output)))
	}
	return path, string(output), err
}

// LocateJDK also finds the JDK's classes, and runs nothing unless run.java is a wrapper.
func LocateJDK(app *config.App, account Account, pid int) (gate.JDK, error) {
	if app.Run != nil {
		path, _ := exec.LookPath(app.Run.Java) // FindJDK reports it
		if jdk, err := gate.JDKOf(path); err == nil {
			return jdk, nil
		}
	}
	jdk, err := FindJDK(app, account, pid)
	return jdk.JDK, err
}
