(** Shows OCaml's own heap to [dprof record --heap].

    Linking this module is enough. In a program that is not being recorded it starts nothing.
    dprof-heap(7) is the manual. *)

val snapshot : string -> unit
(** Names this moment, for [dprof report --at]. If the heap is being recorded, it first runs a full
    collection, so that only what is reachable counts as live. *)
