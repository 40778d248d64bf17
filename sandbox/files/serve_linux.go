package files

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"unicode/utf8"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

// Serve answers one request about the working directory. Its paths are clean ones.
func Serve(request Request, output io.Writer) (answer Answer, err error) {
	switch {
	case request.Read != nil:
		answer.Excerpt, err = read(*request.Read)
	case request.List != nil:
		answer.Listing, err = list(*request.List)
	case request.Search != nil:
		answer.Found, err = search(*request.Search)
	case request.Put != nil:
		answer.Backup, err = put(*request.Put)
	case request.Backup != "":
		answer.Content, err = loadBackup(request.Backup)
	case request.Index:
		err = index()
	case request.Send != "":
		err = send(request.Send, output)
	default:
		answer.Content, err = load(request.Load)
	}
	return answer, explain(err)
}

func explain(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fault.New(codes.NoSuchFile, "%w", err).WithHint("fs/list shows what there is")
	case errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG):
		return fault.New(codes.BadPath, "%w", err).WithHint("fs/list shows what there is")
	case errors.Is(err, fs.ErrPermission):
		return fault.New(codes.PermissionDenied, "%w", err).
			WithExit(fault.Refused).WithHint("the tools have the rights of a build; give the workspace's owner access to that path")
	}
	return err
}

// here is the working directory. Unlike an os.Root, it lists a directory without a call for each entry.
type here struct{}

func (here) OpenFile(name string, flag int, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag|syscall.O_NOFOLLOW, mode)
}

func (here) Lstat(name string) (fs.FileInfo, error) { return os.Lstat(name) }

// checkNoLink keeps one file from going by the name, and so by the guardrails, of another.
func checkNoLink(name string) error {
	for end := 0; end <= len(name); end++ {
		if end < len(name) && name[end] != '/' {
			continue
		}
		if info, err := os.Lstat(name[:end]); err == nil && info.Mode().Type() == fs.ModeSymlink {
			return fault.New(codes.BadPath, "%s is a link, and the file tools follow none", name[:end]).
				WithExit(fault.Refused).WithHint("name the file by its real path")
		}
	}
	return nil
}

func open(name string) (*os.File, error) {
	if err := checkNoLink(name); err != nil {
		return nil, err
	}
	info, err := os.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fault.New(codes.BadPath, "%s is a directory, or no regular file", name).WithHint("fs/list shows what there is")
	}
	return here{}.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func send(name string, to io.Writer) error {
	file, err := open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	before, err := file.Stat()
	if err != nil {
		return err
	}
	if _, err := io.Copy(to, file); err != nil {
		return err
	}
	// A build that rewrites the file ends the copy early, or mixes two versions.
	after, err := file.Stat()
	if err == nil && (after.Size() != before.Size() || !after.ModTime().Equal(before.ModTime())) {
		return fault.New(codes.FileChanged, "%s changed while it was being sent", name).WithHint("ask again once the build has ended")
	}
	return err
}

func load(name string) (content Content, err error) {
	file, err := open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return content, nil
	}
	if err != nil {
		return content, err
	}
	defer file.Close()
	hash := sha256.New()
	if content.Data, err = io.ReadAll(io.TeeReader(io.LimitReader(file, MaxLoaded), hash)); err != nil {
		return content, err
	}
	rest, err := io.Copy(hash, file)
	content.SHA256, content.Size = hex.EncodeToString(hash.Sum(nil)), int64(len(content.Data))+rest
	if rest > 0 {
		content.Data = nil
	}
	return content, err
}

func read(in Read) (Excerpt, error) {
	out := Excerpt{Path: in.Path, From: max(in.From, 1)}
	file, err := open(in.Path)
	if err != nil {
		return out, err
	}
	defer file.Close()
	hash := sha256.New()
	lines := bufio.NewReaderSize(io.TeeReader(file, hash), MaxAnswer)
	start, _ := lines.Peek(sniffBytes) // a file may be shorter
	if err := CheckText(in.Path, start); err != nil {
		return out, err
	}
	var text []byte
	for midLine := false; !errors.Is(err, io.EOF); midLine = errors.Is(err, bufio.ErrBufferFull) {
		var piece []byte
		piece, err = lines.ReadSlice('\n')
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return out, err
		}
		out.Size += int64(len(piece))
		if len(piece) > 0 && !midLine {
			out.Lines++
		}
		if len(piece) == 0 || out.Cut || out.Lines < out.From || (in.To > 0 && out.Lines > in.To) {
			continue
		}
		out.Cut = len(text)+len(piece) > MaxAnswer
		if !out.Cut {
			text, out.To = append(text, piece...), out.Lines
		}
	}
	if out.From == 1 {
		text = bytes.TrimPrefix(text, bom)
	}
	out.SHA256, out.Text, out.Lossy = hex.EncodeToString(hash.Sum(nil)), strings.ToValidUTF8(string(text), "\uFFFD"), !utf8.Valid(text)
	return out, nil
}
