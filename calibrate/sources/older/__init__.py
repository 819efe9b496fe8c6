"""What reads the data of a record in an older format. `readers.as_recorded` is the one way in."""
