package loader

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"
	"unicode/utf8"
)

// zipEntry is what the central directory says about one entry, apart from its name.
type zipEntry struct {
	method                   uint16
	crc                      uint32
	offset, compressed, size uint64
	// unpack is set by a comment that asks the launcher to extract this nested jar.
	unpack bool
}

// A buffer holds the longest possible header: three fields of 64 KB each.
var directoryReaders = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 200<<10) }}

// each checks the central directory as a JVM does, and visits its entries in order. The name is
// valid only during the visit.
func (z *zipArchive) each(visit func(name []byte, entry zipEntry)) error {
	return z.eachHeader(func(_, name []byte, entry zipEntry) { visit(name, entry) })
}

func (z *zipArchive) eachHeader(visit func(header, name []byte, entry zipEntry)) error {
	reader := directoryReaders.Get().(*bufio.Reader)
	defer directoryReaders.Put(reader)
	defer reader.Reset(nil)
	reader.Reset(io.NewSectionReader(z.r, z.directory, z.directorySize))

	allowed := uint64(min(MaxExpandedBytes, max(ExpansionFloor, min(z.size, MaxExpandedBytes)*MaxExpansionRatio)))
	var expanded uint64
	for left, count := z.directorySize, 1; left > 0; count++ {
		header, err := reader.Peek(centralSize)
		if err == nil && string(header[:4]) == centralSignature {
			header, err = reader.Peek(centralSize + int(u16(header[28:])+u16(header[30:])+u16(header[32:])))
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("its zip directory cannot be read: %w", err)
		}
		if err != nil || string(header[:4]) != centralSignature {
			return damaged("its zip directory is broken")
		}
		name, entry, err := z.decode(header)
		if err != nil {
			return err
		}
		if count > MaxEntries {
			return fmt.Errorf("it is %w: more than %d entries", ErrLimit, MaxEntries)
		}
		if entry.size > allowed-expanded {
			return fmt.Errorf("it is %w: its %d bytes would expand to more than %d", ErrLimit, z.size, allowed)
		}
		expanded += entry.size
		visit(header, name, entry)
		skipped, _ := reader.Discard(len(header)) // It cannot fail on what Peek has buffered.
		left -= int64(skipped)
	}
	return nil
}

func (z *zipArchive) decode(header []byte) ([]byte, zipEntry, error) {
	name := header[centralSize:][:u16(header[28:])]
	extra := header[centralSize+len(name):][:u16(header[30:])]
	entry := zipEntry{
		method: uint16(u16(header[10:])), crc: uint32(u32(header[16:])),
		offset: u32(header[42:]), compressed: u32(header[20:]), size: u32(header[24:]),
		unpack: bytes.HasPrefix(header[centralSize+len(name)+len(extra):], []byte("UNPACK")),
	}
	switch {
	case u16(header[8:])&1 != 0:
		return nil, entry, fmt.Errorf("its entry %q is encrypted, which a JVM refuses", name)
	case entry.method != zip.Store && entry.method != zip.Deflate:
		return nil, entry, fmt.Errorf("its entry %q uses compression method %d, which a JVM refuses", name, entry.method)
	case !utf8.Valid(name):
		return nil, entry, fmt.Errorf("the name of its entry %q is not UTF-8, which a JVM refuses", name)
	}
	for len(extra) >= 4 {
		tag, length := u16(extra), u16(extra[2:])
		if length > uint64(len(extra)-4) {
			return nil, entry, damaged(fmt.Sprintf("entry %q has a broken extra field", name))
		}
		if tag == 1 {
			entry = entry.widened(extra[4:][:length])
		}
		extra = extra[4+length:]
	}
	if room := uint64(z.directory - z.base); entry.offset > room || entry.compressed > room-entry.offset {
		return nil, entry, damaged(fmt.Sprintf("entry %q lies outside the file", name))
	}
	return name, entry, nil
}

// widened takes the values that overflowed from a zip64 extra field.
func (e zipEntry) widened(values []byte) zipEntry {
	for _, field := range []*uint64{&e.size, &e.compressed, &e.offset} {
		if *field == overflow32 && len(values) >= 8 {
			*field, values = u64(values), values[8:]
		}
	}
	return e
}

// raw returns an entry's bytes as they are stored.
func (z *zipArchive) raw(entry zipEntry) (*io.SectionReader, error) {
	var header [localSize]byte
	start := z.base + int64(entry.offset)
	if !readRecord(z.r, start, header[:], localSignature) {
		return nil, damaged("an entry is not where the zip directory says")
	}
	start += localSize + int64(u16(header[26:])+u16(header[28:]))
	return io.NewSectionReader(z.r, start, int64(entry.compressed)), nil
}

// An inflater is reused because making one takes longer than inflating a class.
type inflater struct {
	buffer *bufio.Reader
	flate  io.ReadCloser
}

var inflaters = sync.Pool{New: func() any { return &inflater{bufio.NewReaderSize(nil, 32<<10), flate.NewReader(nil)} }}

// read returns the content of an entry of at most limit bytes. A JVM ignores checksums, so the
// content comes back along with errChecksum.
func (z *zipArchive) read(entry zipEntry, limit uint64) ([]byte, error) {
	if entry.size > limit {
		return nil, fmt.Errorf("it is %w: %d bytes, where %d are allowed", ErrLimit, entry.size, limit)
	}
	stored, err := z.raw(entry)
	if err != nil {
		return nil, err
	}
	var content io.Reader = stored
	if entry.method == zip.Deflate {
		reused := inflaters.Get().(*inflater)
		defer inflaters.Put(reused)
		reused.buffer.Reset(stored)
		_ = reused.flate.(flate.Resetter).Reset(reused.buffer, nil) // It only clears state.
		content = reused.flate
	}
	data := make([]byte, entry.size)
	if _, err := io.ReadFull(content, data); err != nil {
		return nil, damaged(err.Error())
	}
	if crc32.ChecksumIEEE(data) != entry.crc {
		return data, errChecksum
	}
	return data, nil
}
