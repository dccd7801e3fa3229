"""Find the ways in which a change's report lets more through than its main branch's."""
