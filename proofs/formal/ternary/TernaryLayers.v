(** Functions that a block of weights -1, 0 and 1 computes, with L hidden layers of at most W
    neurons. They are closed under stacking, under ReLU and under matrices of such weights. *)

From Coq Require Import Reals List Lra Lia.
From Lemmaformer Require Import Model Sums Blocks Stacking DenseCount.
Import ListNotations.
Open Scope R_scope.

(** * The three values *)

Definition trit (w : R) : Prop := w = -1 \/ w = 0 \/ w = 1.
Definition trits (A : mat) : Prop := forall k j, trit (A k j).

(** The triangular matrix whose row k has k ones. It takes the sums of the first k entries. *)
Definition triangle : mat := fun k j => if (j <? k)%nat then 1 else 0.

Lemma trit_0 : trit 0. Proof. unfold trit. lra. Qed.
Lemma trit_1 : trit 1. Proof. unfold trit. lra. Qed.
Lemma trit_opp w : trit w -> trit (- w). Proof. unfold trit. lra. Qed.

Lemma trit_mult v w : trit v -> trit w -> trit (v * w).
Proof. unfold trit. intros [-> | [-> | ->]]; lra. Qed.

Lemma trit_if (b : bool) v w : trit v -> trit w -> trit (if b then v else w).
Proof. now destruct b. Qed.

Lemma trit_eye k j : trit (eye k j). Proof. apply trit_if; [apply trit_1 | apply trit_0]. Qed.
Lemma trit_triangle k j : trit (triangle k j).
Proof. apply trit_if; [apply trit_1 | apply trit_0]. Qed.

Create HintDb trit.
#[export] Hint Resolve trit_0 trit_1 trit_opp trit_mult trit_if trit_eye trit_triangle : trit.
#[export] Hint Unfold trits append zeros : trit.

Lemma Sum_triangle n k x : (k <= n)%nat -> Sum n (fun j => triangle k j * x j) = Sum k x.
Proof.
  intros H. replace n with (k + (n - k))%nat by lia. unfold triangle.
  rewrite Sum_split, (Sum_zero (n - k)), Rplus_0_r by (intros; index_cases; ring).
  apply Sum_ext. intros. index_cases. ring.
Qed.

Lemma trit_entries r c A : trits A -> Forall trit (entries r c A).
Proof. intros H. apply Forall_map, Forall_forall. intros. apply H. Qed.

Lemma trit_affine A :
  trits (weight A) -> (forall k, trit (bias A k)) -> Forall trit (affine_weights A).
Proof.
  intros Weights Biases. apply Forall_app. split; [now apply trit_entries|].
  now apply Forall_map, Forall_forall.
Qed.

(** * Layers *)

Section Layers.
  (** The block reads a numbers, which depend on a point. *)
  Context {P : Type} (a : nat) (input : P -> vec).

  (** G gives the n outputs. Only the first affine map has a bias. *)
  Fixpoint layered (L W n : nat) (G : P -> vec) : Prop :=
    (n <= W)%nat /\ exists A, trits A /\
    match L with
    | O => exists b, (forall k, trit (b k)) /\
             forall x k, (k < n)%nat -> G x k = times a A (input x) k + b k
    | S L' => exists m H, layered L' W m H /\
                forall x k, (k < n)%nat -> G x k = times m A (relu (H x)) k
    end.

  Lemma layered_size L W n G : layered L W n G -> (n <= W)%nat.
  Proof. destruct L; now intros []. Qed.

  Lemma layered_weaken L : forall W W' n n' G G', layered L W n G ->
    (W <= W')%nat -> (n' <= n)%nat -> (forall x k, (k < n')%nat -> G' x k = G x k) ->
    layered L W' n' G'.
  Proof.
    induction L as [|L IH]; intros W W' n n' G G' (Hn & A & HA & Rest) HW Hn' Same.
    all: split; [lia|]; exists A; split; [easy|].
    - destruct Rest as (b & Hb & Value). exists b. split; [easy|].
      intros x k Hk. now rewrite Same, Value by lia.
    - destruct Rest as (m & H & Earlier & Value). exists m, H.
      split; [now apply (IH W W' m m H)|]. intros x k Hk. now rewrite Same, Value by lia.
  Qed.

  Lemma layered_opp L W n G : layered L W n G -> layered L W n (fun x k => - G x k).
  Proof.
    assert (Opp : forall m A y k, times m (fun k j => - A k j) y k = - times m A y k).
    { intros m A y k. unfold times. induction m as [|m IH]; simpl; lra. }
    destruct L; intros (Hn & A & HA & Rest).
    all: split; [easy|]; exists (fun k j => - A k j); split; [auto with trit|].
    - destruct Rest as (b & Hb & Value). exists (fun k => - b k). split; [auto with trit|].
      intros x k Hk. rewrite Opp, Value by easy. ring.
    - destruct Rest as (m & H & Earlier & Value). exists m, H. split; [easy|].
      intros x k Hk. now rewrite Opp, Value.
  Qed.

  (** Side by side, with block diagonal matrices. *)
  Lemma layered_append L : forall W W' n n' G G', layered L W n G -> layered L W' n' G' ->
    layered L (W + W') (n + n') (fun x => append n (G x) (G' x)).
  Proof.
    assert (Top : forall n A A', trits A -> trits A' -> trits (on_top n A A')).
    { intros n A A' HA HA' k j. unfold on_top. now destruct (k <? n)%nat. }
    induction L as [|L IH]; intros W W' n n' G G' (Hn & A & HA & Rest) (Hn' & A' & HA' & Rest').
    all: split; [lia|].
    - destruct Rest as (b & Hb & Value), Rest' as (b' & Hb' & Value').
      exists (on_top n A A'). split; [auto|]. exists (append n b b').
      split; [unfold append; auto with trit|]. intros x k Hk. unfold append, times, on_top.
      index_cases; [apply Value | apply Value']; lia.
    - destruct Rest as (m & H & Earlier & Value), Rest' as (m' & H' & Earlier' & Value').
      exists (on_top n (fun k => append m (A k) zeros) (fun k => append m zeros (A' k))).
      split; [apply Top; intros k j; unfold append, zeros; auto with trit|].
      exists (m + m')%nat, (fun x => append m (H x) (H' x)). split; [now apply IH|].
      intros x k Hk. unfold append at 1, times, on_top. rewrite relu_append.
      index_cases; rewrite Sum_append, Sum_zeros, ?skip_append.
      + rewrite Value, Rplus_0_r by easy. apply Sum_ext. intros. now rewrite append_left.
      + rewrite Rplus_0_l. apply Value'. lia.
  Qed.

  Lemma layered_relu L W n G : layered L W n G -> layered (S L) W n (fun x => relu (G x)).
  Proof.
    intros HG. split; [eapply layered_size, HG|]. exists eye. split; [auto with trit|].
    exists n, G. split; [easy|]. intros x k Hk. unfold times. now rewrite Sum_eye.
  Qed.

  (** A matrix passes the ReLU by y = relu(y) - relu(-y). *)
  Lemma layered_times L W m n A G : layered L W m G -> trits A -> (n <= W)%nat ->
    layered (S L) (W + W) n (fun x => times m A (G x)).
  Proof.
    intros HG HA Hn. split; [lia|]. exists (fun k => append m (A k) (fun j => - A k j)).
    split; [intros k j; unfold append; auto with trit|]. do 2 eexists.
    split; [apply (layered_append _ _ _ _ _ _ _ HG (layered_opp _ _ _ _ HG))|].
    intros x k _. unfold times. rewrite relu_append, Sum_append, skip_append, <- Sum_plus.
    apply Sum_ext. intros j Hj. rewrite append_left by easy. unfold relu.
    replace (Rmax (- G x j) 0) with (Rmax (G x j) 0 - G x j); [ring|].
    unfold Rmax. repeat destruct Rle_dec; lra.
  Qed.

  (** * The block itself *)

  Theorem layered_block L : forall W n G, layered L W n G ->
    exists B, maps a n B /\ depth B = S L /\ (width B <= W)%nat /\ Forall trit (block_weights B) /\
      forall x k, (k < n)%nat -> eval B (input x) k = G x k.
  Proof.
    induction L as [|L IH]; intros W n G (Hn & A & HA & Rest).
    - destruct Rest as (b & Hb & Value). exists (linear (Affine a n A b)).
      repeat split; [apply Nat.le_0_l | now apply trit_affine |]. intros. now rewrite Value.
    - destruct Rest as (m & H & Earlier & Value). pose proof (layered_size _ _ _ _ Earlier).
      destruct (IH _ _ _ Earlier) as (B & Maps & Depth & Width & Trits & Computes).
      set (last := Affine m n A zeros). exists (chain B (linear last)).
      split; [now apply (chain_maps a m n)|]. repeat split.
      + rewrite depth_chain, Depth. unfold depth. simpl. lia.
      + change (list_max (widths (chain B (linear last))) <= W)%nat.
        rewrite widths_chain, list_max_app, (proj2 Maps). unfold width, widths in *. simpl. lia.
      + replace (block_weights _) with (block_weights B ++ affine_weights last).
        * apply Forall_app. split; [easy | apply trit_affine; [easy | intros; apply trit_0]].
        * clear. induction B as [A' | A' B IH] using block_induction.
          -- unfold block_weights. simpl. now rewrite app_nil_r.
          -- rewrite chain_layer. unfold block_weights in *. cbn [layer hidden final flat_map].
             now rewrite <- !(app_assoc (affine_weights A')), IH.
      + intros x k Hk. rewrite eval_chain, eval_linear, Value by easy.
        unfold run_affine. cbn [last inputs weight bias]. unfold zeros. rewrite Rplus_0_r.
        apply Sum_ext. intros j Hj. unfold relu. now rewrite Computes.
  Qed.
End Layers.
