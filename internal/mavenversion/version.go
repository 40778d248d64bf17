// Package mavenversion orders Maven versions and checks them against constraints.
//
// hashicorp/go-version rejects 1.0.0.RELEASE, ranks RC10 below RC2, and takes 33.0.0-jre for a
// pre-release that no range admits. So it is only ever given numbers: each part of a version
// becomes a rank and a value, chosen so that numeric order is Maven's order.
package mavenversion

import (
	"fmt"
	"strconv"
	"strings"

	"oodrel/internal/lazy"

	goversion "github.com/hashicorp/go-version"
)

// The ranks of a part, lowest first.
const (
	alpha = iota + 1
	beta
	milestone
	candidate
	snapshot
	release
	servicePack
	otherWord
	buildNumber // the 2 of 1.0-2
	number      // the 2 of 1.0.2
)

const maxLength = 128

var (
	wellFormed = lazy.Regexp(`^v?[0-9][0-9a-z]*([-._+][0-9a-z]+)*$`)
	nextPart   = lazy.Regexp(`([-._+]?)(?:([0-9]+)|([a-z]+))`)

	wordRanks = map[string]int{
		"alpha": alpha, "beta": beta, "milestone": milestone, "rc": candidate, "cr": candidate,
		"snapshot": snapshot, "ga": release, "final": release, "release": release, "sp": servicePack,
	}
	// A single letter is a qualifier only when a digit follows it, as in 1.0-M1.
	letterRanks = map[string]int{"a": alpha, "b": beta, "m": milestone}
)

// Version is a parsed Maven version. Only Parse makes a usable one.
type Version struct {
	text    string
	numeric *goversion.Version
}

// Parse accepts what begins with a number, or with "v" and a number.
func Parse(text string) (Version, error) {
	lower := strings.ToLower(text)
	if len(text) > maxLength || !wellFormed().MatchString(lower) {
		return Version{}, fmt.Errorf("%q is not a version such as 2.1, 2.1.0-RC1 or 5.3.9.RELEASE", text)
	}
	numeric, err := goversion.NewVersion(encode(split(strings.TrimPrefix(lower, "v"))))
	if err != nil {
		return Version{}, fmt.Errorf("version %q holds a number that is too large", text)
	}
	return Version{text, numeric}, nil
}

// Compare returns -1, 0 or 1 as v is older than, the same as, or newer than other.
func (v Version) Compare(other Version) int { return v.numeric.Compare(other.numeric) }

// String returns the version as it was written.
func (v Version) String() string { return v.text }

type part struct {
	rank int
	text string
}

func split(version string) []part {
	var parts []part
	matches := nextPart().FindAllStringSubmatch(version, -1)
	for i, match := range matches {
		separator, digits, word := match[1], match[2], match[3]
		if digits != "" && (i == 0 || separator == "." && matches[i-1][2] != "") {
			parts = append(parts, part{number, digits})
			continue
		}
		parts = trimZeros(parts)
		digitFollows := i+1 < len(matches) && matches[i+1][1] == ""
		switch {
		case digits != "":
			parts = append(parts, part{buildNumber, digits})
		case wordRanks[word] == release:
		case wordRanks[word] != 0:
			parts = append(parts, part{rank: wordRanks[word]})
		case letterRanks[word] != 0 && digitFollows:
			parts = append(parts, part{rank: letterRanks[word]})
		default:
			parts = append(parts, part{otherWord, word})
		}
	}
	return trimZeros(parts)
}

// trimZeros makes 1.0.0 the same as 1. The first number stays.
func trimZeros(parts []part) []part {
	for len(parts) > 1 {
		last := parts[len(parts)-1]
		if last.rank < buildNumber || strings.Trim(last.text, "0") != "" {
			break
		}
		parts = parts[:len(parts)-1]
	}
	return parts
}

// encode ends every version with the rank of a release, which puts 1-rc below 1 and 1-sp above it.
func encode(parts []part) string {
	var segments []string
	for _, p := range parts {
		segments = append(segments, strconv.Itoa(p.rank))
		switch p.rank {
		case number, buildNumber:
			segments = append(segments, p.text)
		case otherWord:
			for _, letter := range p.text {
				segments = append(segments, strconv.Itoa(int(letter)))
			}
			segments = append(segments, "0")
		}
	}
	return strings.Join(append(segments, strconv.Itoa(release)), ".")
}

// Older is false for versions that have no order, such as commit hashes.
func Older(version, than string) bool {
	a, errA := Parse(version)
	b, errB := Parse(than)
	return errA == nil && errB == nil && !looksLikeHash(version) && !looksLikeHash(than) && a.Compare(b) < 0
}

func looksLikeHash(version string) bool {
	return len(version) >= 7 && strings.Trim(version, "0123456789abcdef") == "" && strings.Trim(version, "0123456789") != ""
}
