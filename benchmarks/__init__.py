"""Speed and memory beside the peers. As a package, it is found before PyArrow 17's namesake."""
