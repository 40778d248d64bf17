# Runs in the sandbox, in the workspace that is forked: fork.sh (add | diff | remove) NAME.
# The repository is oodrel's own, so the project needs none, and its history and hooks are left alone.
set -eu
name=$2 own=$PWD/.oodrel
fork=$own/forks/$name base=refs/forks/$name
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export GIT_AUTHOR_NAME=oodrel GIT_AUTHOR_EMAIL= GIT_COMMITTER_NAME=oodrel GIT_COMMITTER_EMAIL=
repository() { git --git-dir="$own/git" "$@"; }

# snapshot DIR prints a tree of the sources that the file tools have listed there.
snapshot() {
	export GIT_INDEX_FILE=/tmp/fork.index
	rm -f "$GIT_INDEX_FILE"
	cd "$1" && repository --work-tree=. update-index --add --remove -z --stdin <.oodrel/sources && repository write-tree
}

case $1 in
add)
	mkdir -p "$own/git/info"
	git init -q --bare --template= "$own/git"
	echo '* -text -filter -ident -working-tree-encoding' >"$own/git/info/attributes"
	tree=$(snapshot .)
	commit=$(repository commit-tree -m "$name" "$tree")
	repository update-ref "$base" "$commit"
	repository worktree prune
	repository worktree add -q --detach "$fork" "$base"
	;;
diff)
	tree=$(snapshot "$fork")
	repository diff --binary --no-ext-diff --no-textconv "$base" "$tree" >"$own/$name.patch"
	;;
remove)
	rm -rf "$fork" "$own/$name.patch"
	repository worktree prune
	repository update-ref -d "$base"
	;;
esac
