package keeper

import "syscall"

// Credential is what a child process needs to run as the user. Without a user it is nil, which stands for oodrel's own.
func (u *User) Credential() *syscall.Credential {
	if u == nil {
		return nil
	}
	credential := &syscall.Credential{Uid: uint32(u.UID), Gid: uint32(u.GID)}
	for _, group := range u.Groups {
		credential.Groups = append(credential.Groups, uint32(group))
	}
	return credential
}
