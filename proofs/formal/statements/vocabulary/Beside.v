(** Blocks side by side, each with rows of its own. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Networks.
Import ListNotations.
Open Scope R_scope.

(** The first r rows of A, and then those of A'. *)
Definition on_top (r : nat) (A A' : mat) : mat :=
  fun i => if (i <? r)%nat then A i else A' (i - r)%nat.

(** Each map reads an input of its own: the matrix is block diagonal. *)
Definition beside_map (A A' : affine) : affine :=
  Affine (inputs A + inputs A') (outputs A + outputs A')
    (on_top (outputs A) (fun i => append (inputs A) (weight A i) zeros)
                       (fun i => append (inputs A) zeros (weight A' i)))
    (append (outputs A) (bias A) (bias A')).

(** Each block reads an input of its own. *)
Definition beside (B B' : block) : block :=
  Block (map (fun p => beside_map (fst p) (snd p)) (combine (hidden B) (hidden B')))
        (beside_map (final B) (final B')).

(** The block of depth L without inputs, neurons or outputs. *)
Definition nothing (L : nat) : block := Block (repeat (identity_map 0) (L - 1)) (identity_map 0).

(** The blocks F 0, ..., F (k-1) side by side. *)
Fixpoint beside_all (k : nat) (F : nat -> block) : block :=
  match k with O => nothing (depth (F O)) | S k' => beside (beside_all k' F) (F k') end.
