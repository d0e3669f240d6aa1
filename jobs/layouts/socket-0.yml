summary: As default, on the first socket only
socket: 0
