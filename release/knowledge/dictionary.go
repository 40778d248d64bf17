package knowledge

import (
	"errors"
	"slices"
	"strings"

	"oodrel/internal/lazy"
)

const maxEntries = 200_000

var (
	errManyEntries = errors.New("it has more than 200,000 entries")
	// A comment needs a space before it, since C# and http://host are words.
	comment = lazy.Regexp(`(^|\s)(#|//).*`)
	// typed undoes what a Chinese keyboard types, and what joining two files leaves.
	typed = strings.NewReplacer("＝", "=", "＃", "#", "\u3000", " ", "\u00a0", " ", "\uFEFF", "", "\u200b", "")
)

// entry is a line of a dictionary. A keyword has no meaning.
type entry struct{ word, meaning string }

func (e entry) String() string {
	if e.meaning == "" {
		return e.word
	}
	return e.word + "=" + e.meaning
}

func isDictionary(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, "-dictionary.txt") || strings.HasSuffix(name, "-keywords.txt")
}

func parseDictionary(data []byte) (entries []entry, err error) {
	source, err := Decode(data)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(typed.Replace(source)) {
		if strings.ContainsAny(line, "#/") {
			line = comment().ReplaceAllString(line, "")
		}
		word, meaning, _ := strings.Cut(line, "=")
		if e := (entry{squeeze(word), squeeze(meaning)}); strings.Trim(e.String(), "=") != "" { // a row of = is a ruler
			entries = append(entries, e)
		}
		if len(entries) > maxEntries {
			return nil, errManyEntries
		}
	}
	return entries, nil
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

// lostEntries lets a keyword gain its first meaning, and a word that had two keep one.
func lostEntries(old *File, successors []*File) (problems []Problem) {
	kept, now := map[entry]bool{}, map[string]entry{}
	for _, file := range successors {
		for _, e := range file.entries {
			kept[e], kept[entry{word: e.word}], now[e.word] = true, true, e
		}
	}
	settled := map[string]bool{}
	for _, e := range old.entries {
		settled[e.word] = settled[e.word] || (e.meaning != "" && kept[e])
	}
	for _, e := range old.entries {
		other, stays := now[e.word]
		switch {
		case kept[e], settled[e.word]:
		case stays:
			p := successors[0].problem(Lost, "the entry %s has become %s", e, other)
			p.Redefined = other.meaning != ""
			problems = append(problems, p)
		default:
			problems = append(problems, successors[0].problem(Lost, "the entry %s is lost", e))
		}
	}
	return problems
}

// secondMeanings is certain within the files of one name, and for a word to which the domain had given its meaning.
// Two business teams, or two dictionaries that came together, may serve different purposes.
func secondMeanings(before, after []*File) (problems []Problem) {
	type place struct {
		file string
		entry
	}
	had, known, promised := map[place]bool{}, map[entry]bool{}, map[string]place{}
	for _, file := range before {
		for _, e := range file.entries {
			had[place{file.Name, e}], known[e] = true, true
			if e.meaning != "" && !file.MayShrink {
				promised[e.word] = place{file.Name, e}
			}
		}
	}
	type scope struct{ file, word string }
	first := map[scope]place{}
	// What the base had comes first, so that the blame falls on the new entry wherever it stands.
	for _, isOld := range []bool{true, false} {
		for _, file := range after {
			for _, e := range file.entries {
				at := place{file.Name, e}
				if e.meaning == "" || had[at] != isOld {
					continue
				}
				scopes := []scope{{file.Name, e.word}, {"", e.word}}
				for _, within := range scopes {
					if first[within].meaning == "" {
						first[within] = at
					}
				}
				clash := slices.IndexFunc(scopes, func(within scope) bool { return first[within].meaning != e.meaning })
				if isOld || clash < 0 {
					continue
				}
				other := first[scopes[clash]]
				sure := other.file == file.Name
				if promise, made := promised[e.word]; made && !sure && !known[e] { // a known entry has only moved
					other, sure = promise, true
				}
				p := file.problem(SecondMeaning, "%s gains the second meaning %s; in %s it means %s", e.word, e.meaning, other.file, other.meaning)
				p.Doubtful = !sure
				problems = append(problems, p)
			}
		}
	}
	return problems
}
