package cluster

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path"
)

// A folder holds the files that the members of one fit exchange, on storage that the workers share.
//
// A late or repeated activity cannot spoil a round. A file either has a name
// of its own, which counts only once the workflow has recorded it, or is a
// total, which is made of recorded parts and so is the same whoever writes it.
type folder struct {
	root *os.Root
	name string
}

// create is called only when the fit is planned, so a late writer cannot bring a removed folder back.
func (f folder) create() error { return f.root.MkdirAll(f.name, 0o700) }

func (f folder) remove() error { return f.root.RemoveAll(f.name) }

// add writes a file under a new name.
func (f folder) add(prefix string, data []byte) (name string, err error) {
	name = prefix + "-" + rand.Text()
	file, err := f.root.OpenFile(path.Join(f.name, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	if _, err = file.Write(data); err == nil {
		err = binary.Write(file, binary.LittleEndian, crc32.ChecksumIEEE(data))
	}
	return name, errors.Join(err, file.Close())
}

func (f folder) read(name string) ([]byte, error) {
	data, err := f.root.ReadFile(path.Join(f.name, name))
	if err != nil {
		return nil, err
	}
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, fmt.Errorf("%s is damaged; check the workers' shared storage", path.Join(f.root.Name(), f.name, name))
	}
	return data[:end], nil
}

// discard frees space early. What it misses goes with the folder.
func (f folder) discard(name string) { _ = f.root.Remove(path.Join(f.name, name)) }

// The totals are the log from which a lost member is rebuilt.
func totalName(round int) string { return fmt.Sprint("total-", round) }

func (f folder) writeTotal(round int, total []byte) error {
	draft, err := f.add("draft", total)
	if err != nil {
		return err
	}
	return f.root.Rename(path.Join(f.name, draft), path.Join(f.name, totalName(round)))
}
