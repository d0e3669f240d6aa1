summary: As default, on the second socket only
socket: 1
