"""Put the licenses of what is compiled into Graft into the conda package that is being built.

Run it with the Python of that package's environment. The libraries that Graft links to bring their own licenses.
"""

from bundle import ENV, write_licences

if __name__ == "__main__":
    folder = ENV / "share/doc/graft/third-party"
    folder.mkdir(parents=True, exist_ok=True)
    write_licences(set(), folder)
