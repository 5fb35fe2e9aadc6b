(* Regions nest, give their function's result, and end when it raises. *)
(* @needs: ocamlopt *)
(* @build: cp "$SRC" app.ml *)
(* @build: ocamlopt -g -o prog dprof_region_stubs.c dprof_region.mli dprof_region.ml app.ml *)
(* @total: calls 10 0% ^round$ *)
(* @total: calls 10 0% ^round;parse$ *)
(* @total: calls 5 0% ^round;recover$ *)
(* @total: calls 1 0% ^print$ *)

let[@inline never] parse n = if n land 1 = 1 then failwith "odd" else List.init 100000 (( + ) n)

let round n =
  try List.length (Dprof_region.time ("par" ^ "se") (fun () -> parse n))
  with Failure _ -> Dprof_region.time "recover" Printexc.get_backtrace |> String.length

let () =
  Printexc.record_backtrace true;
  let sizes = List.init 10 (fun n -> Dprof_region.time "round" (fun () -> round n)) in
  Dprof_region.enter "print";
  List.iter (Printf.printf "%d\n") sizes;
  Dprof_region.leave "print"
