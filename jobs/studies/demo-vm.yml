name: demo-vm
question: Can the lab's virtual machines prove RoCE against TCP, and the tuning profile `quiet` against none?
workloads: [pingpong]
factors:
  interconnect: [tcp, roce]
  tuning: [default, quiet]
size: smoke
repeats: 2
sections: [interconnects]
