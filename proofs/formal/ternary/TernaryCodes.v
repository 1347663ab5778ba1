(** Ternary networks of the depth L with N weights have only 2^O(L N) codes.

    A code is an architecture, a list of weights, and a divisor up to 2^N. *)

From Coq Require Import Reals List Lra Lia.
From Lemmaformer Require Import Model Theorems Minimax Blocks Architectures.
Import ListNotations.
Open Scope R_scope.

(** * No size exceeds the number of weights *)

(** Each neuron has a bias. *)
Lemma block_sizes_le F : Forall (fun k => k <= length (block_weights F))%nat (block_architecture F).
Proof.
  induction F as [A | A F IH] using block_induction.
  - repeat constructor. change (block_weights _) with (affine_weights A).
    rewrite length_affine_weights. simpl. nia.
  - rewrite length_layer_weights. apply Forall_cons_iff in IH as [Out Widths].
    constructor; [simpl; lia | constructor; [nia|]]. revert Widths. apply Forall_impl. lia.
Qed.

Lemma ternary_shape d n L S T : ternary d n L S T -> exists d0 W E F k h B,
  T = Transformer n d d0 W E F [(Attention (outputs (final F)) k [h], B)].
Proof.
  intros ((Tokens & Inputs & _ & Fit) & (A & h & One & Head & _) & _).
  destruct T as [n' d' d0 W E F [|[[m k l] B] [|]]]; try discriminate.
  injection One as <-. destruct Fit as [Rows _]. simpl in *. subst. now exists d0, W, E, F, k, h, B.
Qed.

(** The exception is a head on no rows, which has no weights whatever its size. Nothing reads
    its output, so its size can be set to 0. *)
Lemma small_head d n L S T : ternary d n L S T -> exists U, ternary d n L S U /\
  (forall X p q, run U X p q = run T X p q) /\
  forall A, In A (attentions U) -> (head_size A <= length (weights_SA U))%nat.
Proof.
  intros HT. destruct (ternary_shape _ _ _ _ _ HT) as (d0 & W & E & F & k & h & B & ->).
  destruct (outputs (final F)) as [|m] eqn:Rows.
  - exists (Transformer n d d0 W E F [(Attention 0 0 [h], B)]). split; [|split].
    + destruct HT as (Formed & (A & h' & [= <-] & [= <-] & Uniform) & Deep & Rest).
      split; [exact Formed|]. split; [now do 2 eexists|]. split; [exact Deep|].
      assert (Empty : forall k, attention_weights (Attention 0 k [h]) = [])
        by (intros; now apply length_zero_iff_nil; rewrite length_attention_weights).
      unfold weights, weights_SA in *. cbn [attentions stages map fst flat_map] in *.
      now rewrite Empty in *.
    + intros X p q. destruct HT as ((_ & _ & _ & _ & Fits & _) & _).
      cbn [first_block] in Fits. rewrite Rows in Fits. unfold run. cbn [tokens stages run_stages].
      rewrite !(run_block_eval B). apply (f_equal (fun y => y p)).
      now apply (eval_ext 0 _ B _ _ (conj Fits eq_refl)).
    + intros A [<- | []]. apply Nat.le_0_l.
  - eexists. split; [exact HT|]. split; [easy|]. intros A [<- | []].
    unfold weights_SA. cbn [attentions stages map fst flat_map].
    rewrite app_length, length_attention_weights. simpl. lia.
Qed.

Lemma architecture_small d n (L N : nat) T : (1 <= n)%nat -> ternary d n (INR L) (INR N) T ->
  (forall A, In A (attentions T) -> (head_size A <= length (weights_SA T))%nat) ->
  (length (architecture T) <= 2)%nat /\
  Forall (fun l => length l <= L + 2 /\ Forall (fun k => k < N + 2) l)%nat (architecture T).
Proof.
  intros Hn HT Small. destruct (ternary_shape _ _ _ _ _ HT) as (d0 & W & E & F & k & h & B & ->).
  destruct HT as (_ & _ & Deep%INR_le & Many%INR_le & _). specialize (Small _ (or_introl eq_refl)).
  change (total_depth _) with (depth F + (depth B + 0))%nat in Deep.
  unfold weights, weights_EB, weights_FF in Many.
  cbn [blocks first_block stages map snd flat_map] in Many.
  rewrite !app_length, !length_entries in Many. cbn [d_0 d_in tokens head_size fst] in *.
  assert (Length : forall F, length (block_architecture F) = depth F)
    by (intros; unfold block_architecture, widths; simpl; now rewrite map_length).
  split; [easy|]. unfold architecture, stage_architecture.
  cbn [d_0 first_block stages map fst snd heads head_size length].
  constructor; [|constructor; [|constructor]]; (split; [cbn [length]; rewrite Length; lia|]).
  - constructor; [nia|]. generalize (block_sizes_le F). apply Forall_impl. lia.
  - do 2 (constructor; [lia|]). generalize (block_sizes_le B). apply Forall_impl. lia.
Qed.

(** * The count *)

Lemma few_codes L N :
  (S (S (N + 2) ^ (L + 2)) ^ 2 * 4 ^ N * S (2 ^ N) + 2 <= 2 ^ ((2 * L + 9) * (N + 2)))%nat.
Proof.
  assert (Next : forall a e, (a <= 2 ^ e -> S a <= 2 ^ S e)%nat).
  { intros a e. pose proof (Nat.pow_nonzero 2 e). simpl. lia. }
  assert (Power : forall a e k, (a <= 2 ^ e -> a ^ k <= 2 ^ (e * k))%nat).
  { intros a e k H. rewrite Nat.pow_mul_r. now apply Nat.pow_le_mono_l. }
  assert (Product : forall a b e f, (a <= 2 ^ e -> b <= 2 ^ f -> a * b <= 2 ^ (e + f))%nat).
  { intros a b e f Ha Hb. rewrite Nat.pow_add_r. now apply Nat.mul_le_mono. }
  rewrite (Nat.add_comm (_ * _) 2). etransitivity.
  - do 2 apply Next. apply Product; [apply Product|].
    + apply Power, Next, Power, Nat.pow_gt_lin_r. lia.
    + now apply (Power _ 2%nat).
    + now apply Next.
  - apply Nat.pow_le_mono_r; lia.
Qed.
