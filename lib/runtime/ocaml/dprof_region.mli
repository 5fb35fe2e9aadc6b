(** Times parts of a program, which [dprof report --metric time] and [dprof replay] show as calls.

    In a program that is not being recorded these do nothing. dprof-calls(7) is the manual. *)

val time : string -> (unit -> 'a) -> 'a
(** [time name f] is [f ()], in a region that ends when [f] returns or raises. *)

external enter : string -> unit = "dprof_region_stub_enter" [@@noalloc]
(** Begins a region in this thread. *)

external leave : string -> unit = "dprof_region_stub_leave" [@@noalloc]
(** Ends the thread's innermost region of that name, if there is one. *)
