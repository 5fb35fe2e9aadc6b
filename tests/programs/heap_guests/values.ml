(* Each site allocates 24 MiB, headers included: 1,536 samples, for a deviation of 2.6%, or 3.6% of
   the half that is kept. It does not name the module. *)
(* @needs: ocamlopt *)
(* @build: cp "$SRC" app.ml *)
(* @build: ocamlopt -g -o prog dprof_memprof_stubs.o dprof_memprof.cmx app.ml *)
(* @record: --heap=16K *)
(* @total: alloc-bytes 25165824 15% ^[custom];**;App.entry;App.dies_young$ *)
(* @total: alloc-count 1048576 15% App.entry;App.dies_young$ *)
(* @total: live-bytes 0 0% App.dies_young$ *)
(* @total: alloc-bytes 25165824 15% App.entry;App.dies_old$ *)
(* @total: peak-bytes 25165824 15% App.dies_old$ *)
(* @total: live-bytes 0 0% App.dies_old$ *)
(* @total: alloc-bytes 25165824 15% App.entry;App.half_kept$ *)
(* @total: live-bytes 12582912 21% App.half_kept$ *)
(* @total: alloc-bytes 25165824 15% ^[custom];**;App.entry;App.large$ *)
(* @total: live-bytes 12582912 21% ^[custom];**;App.large$ *)
(* @total: alloc-bytes 0 0% ^[custom];[truncated* *)
(* @total: live-bytes 8388608 1% caml_ba_create;caml_ba_alloc$ *)
(* @total: alloc-bytes 100663296 7% ^[custom] *)

let cells = 1 lsl 20

let[@inline never] dies_young number =
  let pair = (number, number) in (* the young line *)
  ignore (Sys.opaque_identity pair);
  Sys.opaque_identity number

let[@inline never] dies_old rest =
  1 :: rest (* the old line *)

let[@inline never] half_kept rest =
  2 :: rest

let[@inline never] large () =
  Sys.opaque_identity (Array.make 1023 0) (* the large line *)

let[@inline never] outside () =
  Sys.opaque_identity (Bigarray.Array1.create Bigarray.char Bigarray.c_layout (8 lsl 20))

let kept = ref [] and old = ref [] and arrays = ref []

let () =
  let buffer = outside () in
  for i = 1 to cells do
    ignore (dies_young i);
    old := dies_old !old;
    let longer = half_kept !kept in
    if i land 1 = 0 then kept := longer
  done;
  for i = 1 to 3072 do
    let array = large () in
    if i land 1 = 0 then arrays := array :: !arrays
  done;
  old := [];
  Gc.full_major ();
  Printf.printf "%d %d %d\n" (List.length !kept) (List.length !arrays) (Bigarray.Array1.dim buffer)
