(** The stages of Proposition 1's network, and of its two halves: a first attention layer, then
    blocks that are each followed by one and the same later layer, and a last block. *)

From Coq Require Import Reals List Lra Lia.
From Lemmaformer Require Import Model Blocks Stacking Parallel.
Import ListNotations.
Open Scope R_scope.

Fixpoint threaded (A later : attention) (middle : list block) (last : block) :=
  match middle with
  | [] => [(A, last)]
  | B :: rest => (A, B) :: threaded later later rest last
  end.

(** What the last block reads. *)
Fixpoint attended (n : nat) (A later : attention) (middle : list block) (X : mat) : mat :=
  match middle with
  | [] => run_attention n A X
  | B :: rest => attended n later later rest (run_block B (run_attention n A X))
  end.

Lemma run_threaded n A later middle last X :
  run_stages n (threaded A later middle last) X = run_block last (attended n A later middle X).
Proof. revert A X. induction middle; simpl; auto. Qed.

Lemma threaded_blocks A later middle last :
  map snd (threaded A later middle last) = middle ++ [last].
Proof. revert A. induction middle; simpl; congruence. Qed.

Lemma threaded_attentions A later middle last :
  map fst (threaded A later middle last) = A :: repeat later (length middle).
Proof. revert A. induction middle as [|B rest IH]; intros A; simpl; now rewrite ?IH. Qed.

Lemma threaded_fits m b A later middle last : rows A = m -> rows later = m ->
  Forall (maps m m) middle -> maps m b last -> stages_fit m (threaded A later middle last) b.
Proof.
  intros HA Hlater Middle [Fits Outputs]. revert A HA.
  induction Middle as [|B rest [HB E] _ IH]; intros A HA; simpl; rewrite ?E; auto.
Qed.

(** * Rows that wait, by Lemmas 11 and 12, beside rows that are worked on *)

Definition waiting_block (a : nat) : block := deepen 3 (linear (identity_map a)).
Definition waiting_layer (a : nat) : attention := Attention a 0 [].

Lemma waiting_block_maps a : maps a a (waiting_block a).
Proof. now apply deepen_maps. Qed.

Lemma eval_waiting_block a x : same_below a (eval (waiting_block a) x) x.
Proof.
  intros i Hi. unfold waiting_block. rewrite (eval_deepen 3 a a) by easy.
  now apply run_identity_map.
Qed.

(** The upper rows keep what the first layer A wrote, and the lower ones run as if alone. *)
Lemma attended_beside n a m later middle : rows later = m ->
  Forall (fun B => maps m m B /\ depth B = 3%nat) middle ->
  forall A A' Z X Y, rows A = a -> rows A' = m -> stacked a m Z X Y ->
  stacked a m
    (attended n (beside_attention A A') (beside_attention (waiting_layer a) later)
              (map (beside (waiting_block a)) middle) Z)
    (run_attention n A X) (attended n A' later middle Y).
Proof.
  intros Hlater. induction 1 as [|B rest [HB Deep] _ IH]; intros A A' Z X Y HA HA' HZ.
  all: rewrite <- HA, <- HA' in HZ; apply (run_beside_attention n) in HZ; rewrite HA, HA' in HZ.
  - exact HZ.
  - apply (run_beside _ _ _ _ _ _ _ _ _ (waiting_block_maps a) HB) in HZ; [|now rewrite Deep].
    destruct (IH (waiting_layer a) later _ _ _ eq_refl Hlater HZ) as [Upper Lower].
    split; [|exact Lower]. intros i j Hi. cbn [map attended]. rewrite Upper by easy.
    unfold run_attention at 1. cbn [waiting_layer heads Sum_over]. rewrite Rplus_0_r.
    now apply (eval_waiting_block a (column (run_attention n A X) j)).
Qed.
