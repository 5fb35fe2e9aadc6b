external enter : string -> unit = "dprof_region_stub_enter" [@@noalloc]
external leave : string -> unit = "dprof_region_stub_leave" [@@noalloc]

let time name f =
  enter name;
  match f () with
  | result ->
      leave name;
      result
  | exception error ->
      leave name;
      raise error (* which keeps its backtrace *)
