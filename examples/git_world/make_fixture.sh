set -e; cd "$(dirname "$0")"; git init -q -b main fixture; cd fixture
git config user.name Tester; git config user.email tester@example.com
echo 1.0 > VERSION; git add VERSION; git commit -qm "Release 1.0"
echo 1.1 > VERSION; echo "Faster start-up" > NEWS; echo "not for release" > scratch.txt
