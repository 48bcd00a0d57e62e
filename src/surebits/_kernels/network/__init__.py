"""Family scores, the two learners, and sampling."""
