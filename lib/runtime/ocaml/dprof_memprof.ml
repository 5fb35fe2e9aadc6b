external heap_interval : unit -> int = "dprof_memprof_interval" [@@noalloc]
external mark : string -> unit = "dprof_memprof_snapshot" [@@noalloc]
external free : int -> unit = "dprof_memprof_free" [@@noalloc]

(* Takes the bytes, their weight, the sample's stack and the top of the present one. Gives an id. *)
external report : int -> int -> Printexc.raw_backtrace -> Printexc.raw_backtrace -> int
  = "dprof_memprof_report"
  [@@noalloc]

let word_bytes = Sys.word_size / 8

(* Bytecode has no return addresses to report. *)
let interval = if Sys.backend_type = Sys.Native then heap_interval () else 0

(* Memprof samples words. *)
let bytes_per_sample = max interval word_bytes

(* Enough to get past the callback's own frames. *)
let top_frames = 8

(* One more than dprof keeps, so that it knows when a stack is cut. *)
let most_frames = 8193

let allocated (block : Gc.Memprof.allocation) =
  match block.source with
  | Custom -> None (* the memory behind a bigarray, say, which malloc has reported *)
  | Normal | Marshal ->
      let with_header = (block.size + 1) * word_bytes in
      let weight = block.n_samples * bytes_per_sample in
      Some (report with_header weight block.callstack (Printexc.get_callstack top_frames))

let snapshot label =
  if interval > 0 then Gc.full_major ();
  mark label

let () =
  if interval > 0 then
    ignore
      (Gc.Memprof.start
         ~sampling_rate:(float word_bytes /. float bytes_per_sample)
         ~callstack_size:most_frames
         { alloc_minor = allocated; alloc_major = allocated; promote = Option.some;
           dealloc_minor = free; dealloc_major = free })
