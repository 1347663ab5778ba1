(** Lemma 18: one head of attention nearly takes the maximum of a sequence. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Networks.
Import ListNotations.
Open Scope R_scope.

(** The weight t = log(8 n^(3/2) r' P) / 2. *)
Definition sharpness (n : nat) (r' P : R) : R := ln (8 * INR n * sqrt (INR n) * r' * P) / 2.

(** The head with the value x, the key t x and the query 1, which writes into the third row. *)
Definition maximum_head (t : R) : attention_head :=
  Head (matrix [[]; []; [1]]) (matrix [[1]]) (matrix [[t]]) (matrix [[0; 1]]).

(** The layer with that head alone. *)
Definition maximum_layer (t : R) : attention := Attention 3 3 [maximum_head t].

(** M is one of the numbers, and each of the others equals it or is at least 2 below it. *)
Definition clear_maximum (xs : list R) (M : R) : Prop :=
  In M xs /\ forall a, In a xs -> a = M \/ a <= M - 2.

(** One head of size 3, with weights at most t, turns each token (x_j, 1, 0) into (x_j, 1, y),
    where y is at most 1/(2P√n) below the maximum, and is 0 if all x_j are. *)
Definition lemma_18 : Prop :=
  forall n r' P, (1 <= n)%nat -> 1 < r' -> 1 < P ->
  let t := sharpness n r' P in let A := maximum_layer t in
  length (heads A) = 1%nat /\ head_size A = 3%nat /\ bounded_by (attention_weights A) t /\
  forall X M, let xs := map (X O) (seq 0 n) in
    (forall j, (j < n)%nat -> Rabs (X O j) <= 2 * r' /\ X 1%nat j = 1 /\ X 2%nat j = 0) ->
    clear_maximum xs M ->
    exists y, M - 1 / (2 * P * sqrt (INR n)) <= y <= M /\ ((forall a, In a xs -> a = 0) -> y = 0) /\
      forall j, (j < n)%nat ->
        map (fun i => run_attention n A X i j) (seq 0 3) = [X O j; 1; y].
