"""Write the list of Neo4j's jars with their SHA-256 sums. Needs Maven.

To move to another Neo4j, change VERSION in careflow/cypher/server/jars.py and run `python scripts/list_jars.py`.
"""

import subprocess
import tempfile
from pathlib import Path

from careflow.cypher.server.jars import LIST, VERSION, sha256

POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>careflow</groupId><artifactId>jars</artifactId><version>0</version>
  <dependencies><dependency>
    <groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{}</version>
    <exclusions>{}</exclusions>
  </dependency></dependencies>
</project>"""


def fetch(version: str, scratch: Path, without: tuple[str, ...] = ()) -> list[Path]:
    """A release's jars in scratch/jars, laid out as in a Maven repository. without: groups to leave out."""
    excluded = (f"<exclusion><groupId>{group}</groupId><artifactId>*</artifactId></exclusion>" for group in without)
    (scratch / "pom.xml").write_text(POM.format(version, "".join(excluded)))
    options = ["-DincludeScope=runtime", "-Dmdep.useRepositoryLayout=true", "-DoutputDirectory=jars"]
    maven = ["mvn", "--batch-mode", "--quiet", "--strict-checksums", "dependency:copy-dependencies"]
    subprocess.run([*maven, *options], cwd=scratch, check=True)
    return sorted((scratch / "jars").rglob("*.jar"))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        jars, root = fetch(VERSION, Path(scratch)), Path(scratch, "jars")
        if len({jar.name for jar in jars}) < len(jars):
            raise SystemExit("Two jars have the same name, and cannot share a folder.")
        LIST.write_text("".join(f"{sha256(jar)}  {jar.relative_to(root).as_posix()}\n" for jar in jars))
    print(f"{len(jars)} jars listed in {LIST}")


if __name__ == "__main__":
    main()
